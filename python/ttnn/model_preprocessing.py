"""Turns a PyTorch module's parameters into a tree of TT-NN tensors."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

import torch

import ttnn
from ttnn._module_args import Conv2dArgs as Conv2dArgs
from ttnn._module_args import ConvTranspose2dArgs as ConvTranspose2dArgs
from ttnn._module_args import GroupNormArgs as GroupNormArgs
from ttnn._module_args import MaxPool2dArgs as MaxPool2dArgs
from ttnn._module_args import ModuleArgs as ModuleArgs
from ttnn._module_args import infer_ttnn_module_args as infer_ttnn_module_args
from ttnn.dot_access import make_dot_access_dict as make_dot_access_dict

Chooser = Callable[[Any, str], bool]
Preprocessor = Callable[..., Any]


class ParameterList(list[Any]):
    """The parameters of a ModuleList."""

    def __contains__(self, index: object) -> bool:
        return isinstance(index, int) and 0 <= index < len(self)


class ParameterDict(dict[Any, Any]):
    """Parameters by name, which are attributes too."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(f"there is no parameter '{name}' among {list(self)}") from None

    def __setattr__(self, name: str, value: Any) -> None:
        self[name] = value

    def __delattr__(self, name: str) -> None:
        del self[name]


def make_parameter_dict(dictionary: Mapping[Any, Any]) -> ParameterDict:
    """Also converts the dictionaries inside it."""
    if isinstance(dictionary, ParameterDict):
        return dictionary
    return ParameterDict(
        {
            k: make_parameter_dict(v) if isinstance(v, dict) and not isinstance(v, ModuleArgs) else v
            for k, v in dictionary.items()
        }
    )


def preprocess_linear_weight(
    weight: Any, *, dtype: ttnn.DataType, layout: ttnn.Layout = ttnn.TILE_LAYOUT, weights_mesh_mapper: None = None
) -> ttnn.Tensor:
    """PyTorch's [N, K] as the [K, N] that `linear` takes."""
    return ttnn.from_torch(weight.T, dtype, layout=layout, mesh_mapper=weights_mesh_mapper)


def preprocess_linear_bias(
    bias: Any, *, dtype: ttnn.DataType, layout: ttnn.Layout = ttnn.TILE_LAYOUT, weights_mesh_mapper: None = None
) -> ttnn.Tensor:
    """As one row."""
    return ttnn.from_torch(bias.reshape(1, -1), dtype, layout=layout, mesh_mapper=weights_mesh_mapper)


def preprocess_layernorm_parameter(
    parameter: Any, *, dtype: ttnn.DataType, layout: ttnn.Layout = ttnn.TILE_LAYOUT
) -> ttnn.Tensor:
    """As one row."""
    return preprocess_linear_bias(parameter, dtype=dtype, layout=layout)


def preprocess_embedding_weight(weight: Any, *, dtype: ttnn.DataType) -> ttnn.Tensor:
    """Row-major, as `embedding` takes it."""
    return ttnn.from_torch(weight, dtype)


def fold_batch_norm2d_into_conv2d(conv: Any, bn: Any) -> tuple[Any, Any]:
    """The weight and bias, as PyTorch tensors, of one convolution that does the work of both modules."""
    if not bn.track_running_stats:
        raise RuntimeError("fold_batch_norm2d_into_conv2d: the BatchNorm2d needs track_running_stats=True")
    weight, bias = torch.nn.utils.fuse_conv_bn_weights(
        conv.weight, conv.bias, bn.running_mean, bn.running_var, bn.eps, bn.weight, bn.bias
    )
    return weight, bias


def _converted(module: Any, name: str, parameter: Any) -> ttnn.Tensor:
    if isinstance(module, torch.nn.Linear) and name == "weight":
        return preprocess_linear_weight(parameter, dtype=ttnn.bfloat16)
    if isinstance(module, torch.nn.Linear | torch.nn.LayerNorm):
        return preprocess_linear_bias(parameter, dtype=ttnn.bfloat16)
    return ttnn.from_torch(parameter, ttnn.bfloat16 if parameter.is_floating_point() else None)


def convert_torch_model_to_ttnn_model(
    model: Any,
    *,
    convert_to_ttnn: Chooser,
    custom_preprocessor: Preprocessor | None,
    name: str,
    ttnn_module_args: Any = None,
) -> Any:
    """The tree for a module and those inside it. What a custom preprocessor gives stands for the whole module."""

    def of_child(key: object, child: Any) -> Any:
        return convert_torch_model_to_ttnn_model(
            child,
            convert_to_ttnn=convert_to_ttnn,
            custom_preprocessor=custom_preprocessor,
            name=f"{name}.{key}".removeprefix("."),
            ttnn_module_args=ttnn_module_args and ttnn_module_args.get(key),
        )

    if isinstance(model, torch.nn.ModuleList):
        return ParameterList(of_child(index, child) for index, child in enumerate(model))
    if custom_preprocessor is not None:
        offered = {"ttnn_module_args": ttnn_module_args, "convert_to_ttnn": convert_to_ttnn}
        wanted = inspect.signature(custom_preprocessor).parameters
        if custom := custom_preprocessor(model, name, **{key: offered[key] for key in offered if key in wanted}):
            return make_parameter_dict(custom)

    converts = convert_to_ttnn(model, name)
    tree = ParameterDict()
    for key, parameter in model.named_parameters(recurse=False):
        is_transposed = isinstance(model, torch.nn.Linear) and key == "weight"
        tree[key] = (
            _converted(model, key, parameter) if converts else parameter.T.contiguous() if is_transposed else parameter
        )
    for key, child in model.named_children():
        if below := of_child(key, child):
            tree[int(key) if key.isdigit() else key] = below
    return tree


def move_to_device(tree: Any, device: ttnn.MeshDevice) -> Any:
    """The same tree, with its TT-NN tensors on the device."""
    if isinstance(tree, ParameterDict):
        return ParameterDict({key: move_to_device(value, device) for key, value in tree.items()})
    if isinstance(tree, ParameterList):
        return ParameterList(move_to_device(value, device) for value in tree)
    return ttnn.to_device(tree, device) if isinstance(tree, ttnn.Tensor) else tree


def _add_arguments(tree: Any, arguments: Any) -> None:
    if isinstance(arguments, ModuleArgs):
        tree["ttnn_module_args"] = type(arguments)({key: arguments[key] for key in arguments if key != "device"})
        return
    for key in tree.keys() & arguments.keys():
        if isinstance(tree[key], dict):
            _add_arguments(tree[key], arguments[key])


def preprocess_model(
    *,
    model_name: str | None = None,
    version: str | None = None,
    initialize_model: Callable[[], Any] | None = None,
    convert_to_ttnn: Chooser | None = None,
    custom_preprocessor: Preprocessor | None = None,
    device: ttnn.MeshDevice | None = None,
    prefix: str = "",
    run_model: Callable[[Any], Any] | None = None,
    reader_patterns_cache: Any = None,
) -> Any:
    """The tree for the module that `initialize_model` gives, which is left in eval mode. Nothing is cached.

    With `run_model`, each layer that `infer_ttnn_module_args` knows has its `ttnn_module_args` in the tree.
    """
    if initialize_model is None:
        raise RuntimeError("preprocess_model: needs initialize_model, since Tilework keeps no model cache")
    model = initialize_model()
    if model.training:
        model.eval()
    arguments = infer_ttnn_module_args(model=model, run_model=run_model, device=device)
    tree = convert_torch_model_to_ttnn_model(
        model,
        convert_to_ttnn=convert_to_ttnn or (lambda module, name: True),
        custom_preprocessor=custom_preprocessor,
        name=prefix,
        ttnn_module_args=arguments,
    )
    if arguments is not None:
        _add_arguments(tree, arguments)
    return tree if device is None else move_to_device(tree, device)


def preprocess_model_parameters(**arguments: Any) -> Any:
    """`preprocess_model`, with no `run_model`."""
    return preprocess_model(**arguments, run_model=None, reader_patterns_cache=None)
