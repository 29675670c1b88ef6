"""Meshes for tests, and tensors with other values on each chip."""

import contextlib
from unittest import mock

import torch

import ttnn


def mesh_of(rows, cols, **options):
    ttnn.set_fabric_config(ttnn.FabricConfig.FABRIC_2D)
    return ttnn.create_mesh_device(ttnn.MeshShape(rows, cols), **options)


def spread(parts, mesh, dtype=ttnn.float32, layout=ttnn.TILE_LAYOUT, memory_config=None, **options):
    on_host = [ttnn.from_torch(part, dtype, layout=layout, **options) for part in parts]
    return ttnn.to_device(ttnn.from_host_shards(on_host, mesh.shape), mesh, memory_config=memory_config)


def parts_of(tensor):
    return [ttnn.to_torch(part).double() for part in ttnn.get_device_tensors(tensor)]


@contextlib.contextmanager
def second_chip_of_a_mesh(record, **options):
    """A 1x2 mesh that passes for one chip: tests see the second, while the first has their values reversed."""
    from_torch = ttnn.from_torch
    ran = set()

    def write(values, *args, **kwargs):
        tensor = from_torch(values, *args, **kwargs)
        if kwargs.get("device") is mesh and isinstance(values, torch.Tensor) and values.is_floating_point():
            others = from_torch(values.flatten().flip(0).reshape(values.shape), *args, **kwargs)
            ttnn.copy_host_to_device_tensor(*(ttnn.get_device_tensors(t)[0] for t in (others.cpu(), tensor)))
        return tensor

    def reading_the_second(method):
        return lambda tensor, *args: method(ttnn.get_device_tensors(tensor)[-1], *args)

    names = ("to_torch", "to_torch_with_padded_shape", "to_numpy", "to_list", "item")
    readers = {name: reading_the_second(getattr(ttnn.Tensor, name)) for name in names}

    def note(operation, args, kwargs, result):
        ran.add(operation.python_fully_qualified_name)

    with (
        mesh_of(1, 2, **options) as mesh,
        mock.patch.object(ttnn, "from_torch", write),
        mock.patch.multiple(ttnn.Tensor, **readers),
        ttnn.register_post_operation_hook(note),
    ):
        yield mesh
    with open(record, "a") as file:
        print(*ran, file=file)
