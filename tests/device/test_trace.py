import pytest
import torch

import ttnn


def on_device(device, value):
    return ttnn.from_torch(torch.full((32, 64), float(value)), ttnn.bfloat16, layout=ttnn.TILE_LAYOUT, device=device)


def refill(tensor, value):
    ttnn.copy_host_to_device_tensor(on_device(None, value), tensor)


def only_value(tensor):
    (value,) = ttnn.to_torch(tensor).unique().tolist()
    return value


def capture(device, model):
    model()
    trace = ttnn.begin_trace_capture(device, cq_id=0)
    result = model()
    ttnn.end_trace_capture(device, trace, cq_id=0)
    return trace, result


def test_a_replay_works_on_the_inputs_new_values_through_freed_intermediates(device):
    x = on_device(device, 1)
    trace, y = capture(device, lambda: (x + 2) * x)
    for value in (3, 5):
        refill(x, value)
        ttnn.execute_trace(device, trace, cq_id=0, blocking=False)
        assert only_value(y) == (value + 2) * value


def test_a_capture_runs_nothing(device):
    x = on_device(device, 1)
    trace, _ = capture(device, lambda: ttnn.add_(x, 1))
    assert only_value(x) == 2
    ttnn.execute_trace(device, trace)
    assert only_value(x) == 3


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (lambda x: refill(x, 2), "Writes are not supported during trace capture"),
        (lambda x: ttnn.zeros([1], device=x.device()), "Writes are not supported during trace capture"),
        (ttnn.to_torch, "Reads are not supported during trace capture"),
        (ttnn.exp, "Cannot load new binaries during trace capture"),
        (lambda x: ttnn.synchronize_device(x.device()), "Event Synchronization is not supported"),
        (lambda x: ttnn.record_event(x.device(), 0), "Event Synchronization is not supported"),
        (lambda x: ttnn.begin_trace_capture(x.device()), "already capturing"),
    ],
)
def test_what_a_capture_refuses(device, step, message):
    x = on_device(device, 1)
    trace = ttnn.begin_trace_capture(device)
    assert ttnn.is_trace_capture_active(device)
    with pytest.raises(RuntimeError, match=message):
        step(x)
    ttnn.end_trace_capture(device, trace)
    assert only_value(x) == 1


def test_a_released_trace_is_gone(device):
    x = on_device(device, 1)
    trace, _ = capture(device, lambda: x + 1)
    ttnn.release_trace(device, trace)
    with pytest.raises(RuntimeError, match="was released"):
        ttnn.execute_trace(device, trace)


def test_the_second_queue_writes_while_the_first_captures():
    device = ttnn.open_device(0, num_command_queues=2)
    x = on_device(device, 1)
    x + 1
    trace = ttnn.begin_trace_capture(device, cq_id=0)
    y = x + 1
    with ttnn.command_queue(1):
        refill(x, 7)
    ttnn.end_trace_capture(device, trace, cq_id=0)
    ttnn.wait_for_event(0, ttnn.record_event(device, 1))
    ttnn.execute_trace(device, trace, cq_id=0)
    assert only_value(y) == 8
    ttnn.close_device(device)


@pytest.mark.parametrize(
    "transfer",
    [
        lambda host, there, queue: ttnn.copy_host_to_device_tensor(host, there, queue),
        lambda host, there, queue: ttnn.copy_device_to_host_tensor(there, host, True, queue),
        lambda host, there, queue: there.cpu(cq_id=queue),
        lambda host, there, queue: host.to(there.device(), cq_id=queue),
        lambda host, there, queue: ttnn.Tensor(torch.ones(2), device=there.device(), cq_id=queue),
    ],
)
def test_a_transfer_goes_to_the_queue_that_it_names(transfer):
    with ttnn.create_mesh_device(ttnn.MeshShape(1, 1), num_command_queues=2) as device:
        host, there = ttnn.ones([2]), ttnn.zeros([2], device=device)
        trace = ttnn.begin_trace_capture(device, cq_id=1)
        with pytest.raises(RuntimeError, match="during trace capture"):
            transfer(host, there, 1)
        transfer(host, there, 0)
        ttnn.end_trace_capture(device, trace, cq_id=1)
