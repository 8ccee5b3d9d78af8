"""The stand-in has PythonQt's manners. A test passes on the real one too, unless it says stricter."""

import pytest
import qt
import slicer


def test_properties_are_attributes_and_cannot_be_called():
    combo, table, items = qt.QComboBox(), qt.QTreeWidget(), qt.QLineEdit()
    combo.addItems(["a", "b"])
    assert (combo.currentText, combo.count, table.topLevelItemCount, items.text) == ("a", 2, 0, "")
    with pytest.raises(TypeError):
        combo.currentText()


def test_what_is_no_property_is_a_method():
    tree = qt.QTreeWidget()
    item = qt.QTreeWidgetItem(tree, ["a"])
    assert (item.text(0), tree.isVisible(), tree.model().rowCount()) == ("a", False, 1)


def test_a_new_attribute_is_allowed_only_on_a_subclass():
    class Label(qt.QLabel):
        pass

    with pytest.raises(AttributeError):
        qt.QLabel().anything = 1
    label = Label()
    label.anything = 1
    assert label.anything == 1


def test_a_read_only_property_cannot_be_set():
    with pytest.raises(AttributeError):
        qt.QComboBox().count = 3


def test_keyword_arguments_are_refused():
    with pytest.raises(ValueError, match="keyword"):
        qt.QLabel(text="x")


def test_item_data_comes_back_converted():
    combo = qt.QComboBox()
    combo.addItem("list", [1, 2])
    combo.addItem("dict", {1: 2})
    assert (combo.itemData(0), combo.itemData(1)) == ((1, 2), {"1": 2})


def test_lists_of_objects_are_tuples():
    assert (qt.QWidget().children(), qt.QTreeWidget().selectedItems()) == ((), ())


def test_a_slot_gets_the_arguments_of_its_signature_even_over_its_defaults():
    button, got = qt.QPushButton(), []
    button.connect("clicked()", lambda value="default": got.append(value))
    button.clicked.connect(lambda value="default": got.append(value))
    button.clicked.connect(lambda: got.append("none"))
    button.click()
    assert sorted(map(str, got)) == ["False", "default", "none"]


def test_stricter_a_misspelt_signal_fails():
    with pytest.raises(AssertionError):
        qt.QPushButton().connect("cliked()", print)


def test_an_exception_in_a_slot_goes_to_the_hook(slot_errors):
    button = qt.QPushButton()
    button.connect("clicked()", lambda: 1 / 0)
    button.click()
    assert isinstance(slot_errors.pop(), ZeroDivisionError)


def test_enums_are_integers():
    assert qt.Qt.Checked == 2
    assert qt.Qt.AlignTop | qt.Qt.AlignLeft == 0x21


def test_a_file_dialog_returns_a_string():
    timer = qt.QTimer()
    timer.connect("timeout()", lambda: (dialog := qt.QApplication.activeModalWidget()) and dialog.close())
    timer.start(10)
    assert qt.QFileDialog.getOpenFileName() == ""
    timer.stop()


def test_a_node_combo_box_does_not_select_a_node_that_is_added():
    scene, combo = slicer.vtkMRMLScene(), slicer.qMRMLNodeComboBox()
    combo.nodeTypes, combo.noneEnabled = ["vtkMRMLScalarVolumeNode"], True
    combo.setMRMLScene(scene)
    node = scene.AddNewNodeByClass("vtkMRMLScalarVolumeNode")
    assert combo.currentNode() is None
    combo.setCurrentNode(node)
    assert combo.currentNode() is node
    combo.setMRMLScene(None)


def test_a_node_combo_box_jumps_to_another_node_when_its_own_is_removed():
    scene, combo = slicer.vtkMRMLScene(), slicer.qMRMLNodeComboBox()
    combo.nodeTypes, combo.noneEnabled = ["vtkMRMLScalarVolumeNode"], True
    combo.setMRMLScene(scene)
    first, second = (scene.AddNewNodeByClass("vtkMRMLScalarVolumeNode") for _ in range(2))
    combo.setCurrentNode(second)
    scene.RemoveNode(second)
    assert combo.currentNode() is first
    combo.setMRMLScene(None)


def test_a_thread_starves_while_the_event_loop_idles():
    import threading
    import time

    ticks, stop = [], threading.Event()
    thread = threading.Thread(target=lambda: [ticks.append(1) for _ in iter(lambda: stop.wait(0.001), True)])
    thread.start()
    before = len(ticks)
    qt.QTest.qWait(200)
    idle = len(ticks) - before
    time.sleep(0.2)
    stop.set()
    thread.join()
    assert idle < (len(ticks) - before - idle) / 5
