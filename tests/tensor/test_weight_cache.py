"""`as_tensor` gives what it would with no cache, but for the values."""

import numpy
import pytest

import ttnn

VALUES = numpy.arange(64, dtype=numpy.float32).reshape(8, 8)


def parts_of(tensor):
    return [part.cpu().to_list() for part in ttnn.get_device_tensors(tensor)]


def spread(mesh_shape, dims, cache, values=VALUES):
    with ttnn.create_mesh_device(ttnn.MeshShape(*mesh_shape)) as mesh:
        mapper = dims and ttnn.ShardTensor2dMesh(mesh, mesh_shape, dims)
        where = {"device": mesh, "memory_config": ttnn.DRAM_MEMORY_CONFIG}
        return parts_of(ttnn.as_tensor(values, mesh_mapper=mapper, cache_file_name=cache, **where))


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (((2, 4), (0, None)), ((4, 2), (0, None))),
        (((2, 4), (0, 1)), ((4, 2), (1, 0))),
        (((2, 2), (0, None)), ((2, 2), (None, 0))),
        (((1, 2), (None, 0)), ((1, 4), (None, 0))),
        (((1, 2), None), ((1, 2), (None, 1))),
        (((1, 2), (None, 1)), ((1, 2), None)),
    ],
)
def test_a_cache_for_other_chips_is_rebuilt(tmp_path, first, second):
    spread(*first, tmp_path / "w")
    assert spread(*second, tmp_path / "w") == spread(*second, None)
    assert spread(*second, tmp_path / "w", -VALUES) == spread(*second, None)


def test_parts_for_another_mesh_are_refused_wherever_they_come_from(tmp_path):
    with ttnn.create_mesh_device(ttnn.MeshShape(2, 4)) as mesh:
        mapper = ttnn.ShardTensor2dMesh(mesh, (2, 4), (0, None))
    on_host = ttnn.from_torch(VALUES, mesh_mapper=mapper)
    ttnn.dump_tensor(tmp_path / "w.tensorbin", ttnn.to_layout(on_host, ttnn.TILE_LAYOUT))
    with ttnn.create_mesh_device(ttnn.MeshShape(4, 2)) as mesh:
        for call in (
            lambda: ttnn.load_tensor(tmp_path / "w.tensorbin", device=mesh),
            lambda: ttnn.to_device(on_host, mesh),
            lambda: ttnn.from_torch(VALUES, device=mesh, mesh_mapper=mapper),
        ):
            with pytest.raises(RuntimeError, match=r"chips of a MeshShape\(\[2, 4\]\)"):
                call()


@pytest.mark.parametrize("preprocess", [None, numpy.transpose])
@pytest.mark.parametrize("other", [VALUES[:4].T, VALUES[None, :4], VALUES[:4].astype(numpy.int32)])
def test_a_cache_of_another_shape_or_dtype_is_rebuilt(tmp_path, other, preprocess):
    ttnn.as_tensor(VALUES[:4], cache_file_name=tmp_path / "w", preprocess=preprocess)
    for given in (other, -other):
        got = ttnn.as_tensor(given, cache_file_name=tmp_path / "w", preprocess=preprocess).to_numpy()
        numpy.testing.assert_array_equal(got, preprocess(other) if preprocess else other, strict=True)


@pytest.mark.parametrize("placeholder", [None, numpy.empty(0)])
def test_a_placeholder_does_not_replace_the_weights(tmp_path, placeholder):
    ttnn.as_tensor(VALUES, cache_file_name=tmp_path / "w")
    assert ttnn.as_tensor(placeholder, cache_file_name=tmp_path / "w").to_list() == VALUES.tolist()
