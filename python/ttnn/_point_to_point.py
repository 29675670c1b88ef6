"""The helper with which programs run upstream's point-to-point kernels themselves."""

from ttnn import _native
from ttnn._native import DataType, MeshCoordinate, Tensor, TensorSpec, Topology

_L1_ALIGNMENT = 16


def p2p_compute_intermediate_tensor_spec(
    input_tensor: Tensor, sender_coord: MeshCoordinate, receiver_coord: MeshCoordinate, topology: Topology
) -> TensorSpec:
    """A row for each packet. As upstream's, it is the same whatever the route."""
    room = _native.get_tt_fabric_max_payload_size_bytes() + _native.get_tt_fabric_packet_header_size_bytes()
    if input_tensor.dtype == DataType.BFLOAT16:
        room = 1 << (room.bit_length() - 1)
    page = -(-input_tensor.buffer_page_size() // _L1_ALIGNMENT) * _L1_ALIGNMENT
    pages = input_tensor.buffer_num_pages()
    if page <= room:
        together = min(room // page, pages)
        packets, packet_bytes = -(-pages // together), together * page
    else:
        packets, packet_bytes = pages * -(-page // room), room
    shape = _native.Shape([packets, packet_bytes // input_tensor.element_size()])
    return TensorSpec(shape, input_tensor.dtype, input_tensor.layout, input_tensor.memory_config().buffer_type)
