import pytest
import torch
from support.meshes import mesh_of, parts_of

import ttnn
from ttnn import MeshCoordinate, MeshShape


@pytest.fixture
def t3000(monkeypatch):
    monkeypatch.setenv("TILEWORK_BOARD", "t3000")


@pytest.mark.parametrize(
    ("shape", "options", "ids"),
    [
        ((2, 2), {}, [0, 1, 4, 5]),
        ((1, 8), {}, list(range(8))),
        ((2, 1), {"offset": MeshCoordinate(0, 3)}, [3, 7]),
        ((1, 3), {"physical_device_ids": [6, 2, 4]}, [6, 2, 4]),
    ],
)
def test_a_mesh_takes_these_chips_of_the_board(t3000, shape, options, ids):
    with mesh_of(*shape, **options) as mesh:
        assert mesh.get_device_ids() == ids
        with pytest.raises(RuntimeError, match=f"chip {ids[-1]} is already open"):
            ttnn.open_device(device_id=ids[-1])


@pytest.mark.parametrize(
    ("shape", "options", "message"),
    [
        ((3, 3), {}, "needs 9 chips, but TILEWORK_BOARD=t3000 has 8"),
        ((0, 3), {}, "from 1 to"),
        ((2, 2), {"offset": MeshCoordinate(1, 0)}, "does not fit"),
        ((1, 2), {"physical_device_ids": [1, 1]}, "2 different physical_device_ids"),
        ((1, 2), {"physical_device_ids": [1, 8]}, "there is no device 8"),
    ],
)
def test_refusals(t3000, shape, options, message):
    with pytest.raises(RuntimeError, match=message):
        ttnn.open_mesh_device(MeshShape(*shape), **options)


def test_submeshes_work_apart_and_close_with_their_mesh(t3000):
    with mesh_of(2, 4) as mesh:
        halves = mesh.create_submeshes(MeshShape(2, 2))
        assert [half.get_device_ids() for half in mesh.get_submeshes()] == [[0, 1, 4, 5], [2, 3, 6, 7]]
        assert halves[1].create_submesh(MeshShape(1, 2), MeshCoordinate(1, 0)).get_device_ids() == [6, 7]
        tensors = [ttnn.full([1], n + 1.0, device=half) for n, half in enumerate(halves)]
        assert [torch.cat(parts_of(ttnn.all_reduce(x))).tolist() for x in tensors] == [[4] * 4, [8] * 4]
        with pytest.raises(RuntimeError, match="same device"):
            ttnn.add(*tensors)
        with pytest.raises(RuntimeError, match="not divisible"):
            mesh.create_submeshes(MeshShape(1, 3))
    with pytest.raises(RuntimeError, match="the device is closed"):
        ttnn.all_reduce(tensors[0])


def test_reshaping_changes_the_lines():
    with mesh_of(2, 4) as mesh:
        mesh.reshape(MeshShape(4, 2))
        assert torch.cat(parts_of(ttnn.all_reduce(ttnn.ones([1], device=mesh), cluster_axis=0))).tolist() == [4] * 8
        with pytest.raises(RuntimeError, match="same number of devices"):
            mesh.reshape(MeshShape(3, 2))


def test_a_galaxy_is_described_and_drawn(monkeypatch, capsys):
    monkeypatch.setenv("TILEWORK_BOARD", "galaxy")
    system = ttnn._ttnn.multi_device.SystemMeshDescriptor()
    assert (tuple(system.shape()), system.get_device_id(MeshCoordinate(7, 1))) == ((8, 4), 29)
    assert ttnn.cluster.get_cluster_type() == ttnn.cluster.ClusterType.GALAXY
    with ttnn.create_mesh_device() as mesh:
        ttnn.visualize_mesh_device(mesh.create_submesh(MeshShape(1, 2), MeshCoordinate(7, 1)))
    assert capsys.readouterr().out.splitlines()[2:4] == [
        "| Dev. ID: 29 | Dev. ID: 30 |",
        "|   (0, 0)    |   (0, 1)    |",
    ]


@pytest.mark.parametrize(
    ("asked", "kind", "rows"),
    [
        ({}, "ETH", 8),
        ({"axis": ttnn.DispatchCoreAxis.ROW}, "ETH", 8),
        ({"type": ttnn.DispatchCoreType.WORKER}, "WORKER", 7),
    ],
)
def test_dispatch_is_on_ethernet_cores_unless_workers_are_asked_for(t3000, asked, kind, rows):
    config = ttnn.DispatchCoreConfig(**asked)
    with ttnn.create_mesh_device(ttnn.MeshShape(1, 2), dispatch_core_config=config) as mesh:
        assert (config.type.name, mesh.core_grid.y) == (kind, rows)
    assert ttnn.DispatchCoreConfig(axis=ttnn.DispatchCoreAxis.COL).type == ttnn.DispatchCoreType.WORKER
