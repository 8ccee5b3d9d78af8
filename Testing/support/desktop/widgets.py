"""Stand-ins for the two widgets of CTK and Slicer that the panel uses. Each offers only what it needs."""

import qt
import slicer

from support.desktop.pythonqt import receiver


class ctkCollapsibleButton(qt.QWidget):
    collapsedHeight = 14

    def __init__(self):
        super().__init__()
        self._header = qt.QPushButton(self)
        self._header.styleSheet = "text-align: left; padding: 3px 6px"
        self._header.connect("clicked()", lambda: setattr(self, "collapsed", not self.collapsed))
        self._text, self._collapsed = "", False
        self.setContentsMargins(0, 24, 0, 0)
        self.real.resizeEvent = lambda event: self._header.setGeometry(0, 0, event.size().width(), 24)

    def _set(self, text, collapsed):
        self._text, self._collapsed = text, collapsed
        self._header.text = f"{'▸' if collapsed else '▾'}  {text}"
        self.maximumHeight = 24 if collapsed else 2**24 - 1
        self.minimumHeight = 24 if collapsed else 0
        for child in self.children():
            if child.isWidgetType() and child != self._header:
                child.visible = not collapsed

    text = property(lambda self: self._text, lambda self, text: self._set(text, self._collapsed))
    collapsed = property(lambda self: self._collapsed, lambda self, state: self._set(self._text, state))


class qMRMLNodeComboBox(qt.QWidget):
    """As the real one, it selects nothing when a node is added, and another when its own is removed."""

    nodeTypes = ()
    noneDisplay = "None"
    noneEnabled = addEnabled = removeEnabled = False
    showChildNodeTypes = True

    def __init__(self):
        super().__init__()
        self._box = qt.QComboBox()
        self._box.sizeAdjustPolicy = qt.QComboBox.AdjustToMinimumContentsLengthWithIcon
        self._box.connect("activated(int)", lambda row: self.setCurrentNode(self._nodes[row]))
        layout = qt.QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self._box)
        self._scene, self._current, self._nodes, self._slots = None, None, [], []

    def __setattr__(self, name, value):
        if not name.startswith("_") and name not in vars(qMRMLNodeComboBox) and not self._property(name):
            raise AttributeError(f"{name!r} does not exist on qMRMLNodeComboBox.")
        super().__setattr__(name, value)

    def connect(self, signature, slot):
        assert signature == "currentNodeChanged(vtkMRMLNode*)", signature
        self._slots.append(receiver(slot, signature))
        return True

    def setMRMLScene(self, scene):
        for observer in getattr(self, "_observers", ()):
            self._scene.RemoveObserver(observer)
        self._scene = scene
        events = (slicer.vtkMRMLScene.NodeAddedEvent, slicer.vtkMRMLScene.NodeRemovedEvent) if scene else ()
        self._observers = [scene.AddObserver(event, lambda *_: self._follow()) for event in events]
        self._follow()

    def currentNode(self):
        return self._current

    def setCurrentNode(self, node):
        self._list()
        node = node if node in self._nodes else None
        self._box.currentIndex = self._nodes.index(node) if node in self._nodes else -1
        if node is not self._current:
            self._current = node
            for slot in self._slots:
                slot(node)

    def _list(self):
        nodes = [node for node in (self._scene.GetNodes() if self._scene else ()) if self._shows(node)]
        self._nodes = [None] * self.noneEnabled + nodes
        self._box.clear()
        self._box.addItems([node.GetName() if node else self.noneDisplay for node in self._nodes])

    def _shows(self, node):
        if self.showChildNodeTypes:
            return not node.GetHideFromEditors() and any(map(node.IsA, self.nodeTypes))
        return not node.GetHideFromEditors() and node.GetClassName() in self.nodeTypes

    def _follow(self):
        self._list()
        gone = self._current is not None and self._current not in self._nodes
        self.setCurrentNode(self._nodes[-1] if gone and self._nodes else self._current)
