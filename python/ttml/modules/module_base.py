"""The base of modules written in Python."""

from collections.abc import Iterator
from typing import Any

from ttml._native import ModuleBase, Tensor
from ttml.modules.parameter import Buffer, Parameter


def _joined(prefix: str, name: str) -> str:
    return f"{prefix}.{name}" if prefix else name


def walk(module: ModuleBase, prefix: str = "") -> Iterator[tuple[str, ModuleBase]]:
    """A module and all inside it, built-in ones too, with their dotted names."""
    yield prefix, module
    for name, child in module.named_children() if isinstance(module, AbstractModuleBase) else module._modules().items():
        yield from walk(child, _joined(prefix, name))


def buffers_in(module: ModuleBase, prefix: str = "") -> Iterator[tuple[str, Tensor]]:
    """The buffers of a module and of all inside it, with their dotted names."""
    for path, inner in walk(module, prefix):
        for name, value in getattr(inner, "__dict__", {}).items():
            if isinstance(value, Buffer):
                yield _joined(path, name), value.tensor


class AbstractModuleBase(ModuleBase):
    """Subclass it and define `forward`. Modules, parameters and tensors register as they are assigned to it."""

    def __init__(self) -> None:
        super().__init__()
        self.create_name(type(self).__name__)
        self.__dict__["_constructed"] = True

    def __setattr__(self, name: str, value: Any) -> None:
        if "_constructed" in self.__dict__:
            self._unregister(name)
            if isinstance(value, ModuleBase):
                self.register_module(value, name)
            elif isinstance(value, Parameter | Tensor):
                self.register_tensor(value.tensor, name)
        elif isinstance(value, ModuleBase | Parameter | Tensor):
            raise RuntimeError(f"{type(self).__name__}: call super().__init__() before assigning {name}")
        super().__setattr__(name, value)

    def __delattr__(self, name: str) -> None:
        super().__delattr__(name)
        self._unregister(name)

    def override_module(self, module: ModuleBase, name: str) -> None:
        """Replaces a child, and the attribute through which `forward` reaches it."""
        super().override_module(module, name)
        if name in self.__dict__:
            self.__dict__[name] = module

    def override_tensor(self, tensor: Tensor, name: str) -> None:
        """Replaces a parameter, and the attribute through which `forward` reaches it."""
        super().override_tensor(tensor, name)
        if name in self.__dict__:
            self.__dict__[name] = Parameter(tensor) if isinstance(self.__dict__[name], Parameter) else tensor

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.forward(*args, **kwargs)

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        """What calling the module does."""
        raise NotImplementedError(f"{type(self).__name__} does not define forward")

    def named_parameters(self, prefix: str = "") -> Iterator[tuple[str, Tensor]]:
        """Each parameter once, with a dotted name that leaves this module's own out."""
        for path, tensor in self.parameters().items():
            yield _joined(prefix, path[len(self.get_name()) + 1 :].replace("/", ".")), tensor

    def named_children(self) -> Iterator[tuple[str, ModuleBase]]:
        """The modules directly inside this one, in the order of their assignment."""
        children = self._modules()
        return iter(({name: children[name] for name in self.__dict__ if name in children} | children).items())

    def named_modules(self, prefix: str = "") -> Iterator[tuple[str, ModuleBase]]:
        """This module and all inside it."""
        return walk(self, prefix)

    def named_buffers(self, prefix: str = "") -> Iterator[tuple[str, Tensor]]:
        """The buffers of this module and of all inside it."""
        return buffers_in(self, prefix)

    def children(self) -> Iterator[ModuleBase]:
        """`named_children` without the names."""
        return (module for _, module in self.named_children())

    def modules(self) -> Iterator[ModuleBase]:
        """`named_modules` without the names."""
        return (module for _, module in self.named_modules())

    def buffers(self) -> Iterator[Tensor]:
        """`named_buffers` without the names."""
        return (tensor for _, tensor in self.named_buffers())

    def state_dict(self) -> dict[str, Tensor]:
        """The parameters and the buffers, by name."""
        return dict(self.named_parameters()) | dict(self.named_buffers())
