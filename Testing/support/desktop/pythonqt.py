"""PySide6 behind PythonQt's manners, so that code which passes here does not fail in Slicer.

It is stricter where it can be: an enum must be given by name, and a misspelt signal raises.
"""

import enum
import inspect
import sys
from functools import cache
from types import ModuleType

from PySide6 import QtCore, QtGui, QtTest, QtWidgets

KITS = (QtCore, QtGui, QtWidgets)
# PySide has these, and PythonQt does not or means something else by them.
ABSENT = {"Signal", "Slot", "Property", "exec", "emit"}
_connections = {}


class Enum(int):
    """An integer that remembers which of PySide's enums it stands for."""

    def __new__(cls, member):
        self = super().__new__(cls, member.value)
        self.member = member
        return self

    def __or__(self, other):
        return Enum(self.member | other.member)

    def __and__(self, other):
        return Enum(self.member & other.member)


def wrap(value):
    if isinstance(value, enum.Enum):
        return Enum(value)
    if isinstance(value, list | tuple):
        return tuple(map(wrap, value))
    if isinstance(value, dict):
        return {str(key): wrap(item) for key, item in value.items()}
    if not type(value).__module__.startswith("PySide6"):
        return value
    if subclassed := getattr(value, "python_wrapper", None):
        return subclassed
    wrapper = object.__new__(wrapper_class(type(value)))
    vars(wrapper)["real"] = value
    return wrapper


def unwrap(value):
    if isinstance(value, list | tuple):
        return [unwrap(item) for item in value]
    if isinstance(value, dict):
        return {str(key): unwrap(item) for key, item in value.items()}
    if isinstance(value, Enum):
        return value.member
    return value.real if isinstance(value, Wrapper) else value


def method(function):
    def call(*arguments, **keywords):
        if keywords:
            raise ValueError("PythonQt takes no keyword arguments.")
        result = function(*map(unwrap, arguments))
        # PythonQt drops the out-parameter that PySide returns beside a dialog's answer.
        asks = function.__name__.startswith(("getOpen", "getSave", "getText", "getItem"))
        return wrap(result[0] if asks else result)

    return call


def member(owner, name):
    if name in ABSENT:
        raise AttributeError(f"PythonQt has no {name!r}.")
    found = getattr(owner, name)
    if isinstance(found, type):
        raise AttributeError(f"Under PythonQt, an enum's values are not reached through {name!r}.")
    return method(found) if callable(found) and not isinstance(found, enum.Enum) else wrap(found)


class WrapperType(type):
    def __getattr__(cls, name):
        return member(cls.real_class, name)


class Wrapper(metaclass=WrapperType):
    real_class = object

    def __init__(self, *arguments, **keywords):
        vars(self)["real"] = unwrap(method(self.real_class)(*arguments, **keywords))
        if type(self) is not wrapper_class(self.real_class):
            self.real.python_wrapper = self

    def __eq__(self, other):
        return self.real is unwrap(other) or (type(self) is type(other) and self.real == other.real)

    def __hash__(self):
        return id(self.real)

    def __getattr__(self, name):
        if self._property(name):
            getter = name if hasattr(self.real, name) else f"is{name[0].upper()}{name[1:]}"
            return wrap(
                getattr(self.real, getter)() if hasattr(self.real, getter) else self.real.property(name)
            )
        if isinstance(getattr(self.real, name, None), QtCore.SignalInstance):
            return Signal(self, name)
        return member(self.real, name)

    def __setattr__(self, name, value):
        if found := self._property(name):
            if not found.isWritable():
                raise AttributeError(f"Property {name!r} is not writable.")
            getattr(self.real, f"set{name[0].upper()}{name[1:]}")(unwrap(value))
        elif type(self) is wrapper_class(self.real_class):
            raise AttributeError(f"{name!r} does not exist on {type(self).__name__}.")
        else:
            object.__setattr__(self, name, value)

    def _property(self, name):
        if isinstance(self.real, QtCore.QObject):
            meta = self.real_class.staticMetaObject
            if (index := meta.indexOfProperty(name)) >= 0:
                return meta.property(index)
        return None

    def connect(self, signature, slot):
        if self.real_class.staticMetaObject.indexOfSignal(signature) < 0:
            raise AssertionError(f"{type(self).__name__} has no signal {signature!r}.")
        made = QtCore.QObject.connect(self.real, QtCore.SIGNAL(signature), receiver(slot, signature))
        if isinstance(self.real, QtWidgets.QApplication):  # It outlives the panel, which must disconnect.
            _connections[signature, slot] = made
        return bool(made)

    def disconnect(self, signature, slot):
        return QtCore.QObject.disconnect(_connections.pop((signature, slot)))


class Signal:
    def __init__(self, sender, name):
        meta = sender.real_class.staticMetaObject
        signatures = (bytes(meta.method(i).methodSignature()).decode() for i in range(meta.methodCount()))
        self.sender = sender
        self.signature = next(signature for signature in signatures if signature.startswith(f"{name}("))

    def connect(self, slot):
        return self.sender.connect(self.signature, slot)

    def __call__(self, *arguments):
        getattr(self.sender.real, self.signature.partition("(")[0]).emit(*map(unwrap, arguments))


def receiver(slot, signature):
    """Passes on as many arguments as a Python function declares, defaulted ones too, and else all."""
    code = getattr(slot, "__code__", None)
    count = 0 if signature.endswith("()") else signature.count(",") + 1
    if code and not code.co_flags & inspect.CO_VARARGS:
        count = min(count, code.co_argcount - inspect.ismethod(slot))

    def receive(*arguments):
        try:
            slot(*wrap(arguments[:count]))
        except Exception:  # noqa: BLE001
            sys.excepthook(*sys.exc_info())

    return receive


@cache
def wrapper_class(real_class):
    return WrapperType(real_class.__name__, (Wrapper,), {"real_class": real_class})


class QtModule(ModuleType):
    def __getattr__(self, name):
        for kit in KITS:
            if name not in ABSENT and isinstance(found := getattr(kit, name, None), type):
                return wrapper_class(found)
        raise AttributeError(f"module 'qt' has no attribute {name!r}")


def start():
    """The `qt` module, with an application running."""
    QtWidgets.QApplication.instance() or QtWidgets.QApplication(["Slicer", "-platform", "offscreen"])
    qt = QtModule("qt")
    qt.QTest = wrapper_class(QtTest.QTest)
    return qt
