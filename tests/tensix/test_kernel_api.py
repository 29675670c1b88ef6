"""Metal 2.0's names, TensorAccessor and the NoC's smaller calls, in kernels whose arguments are written out here."""

import math

import pytest
import torch

import tilework
import ttnn
from support.kernels import CONFIGS, TILE_BYTES, row_of

LISTS = "COMPILE_TIME_ARGS RUNTIME_ARGS COMMON_ARGS BUFFERS SEMAPHORES TENSORS TENSOR_SEQUENCES SCRATCHPADS"
SHARDED, IN_DRAM, ALL_AT_RUN_TIME, SHAPES_AT_RUN_TIME, PAGE_SIZE_AT_RUN_TIME = 1, 2, 124, 48, 128


def bindings(varargs="0,0,0", entry=None, **lists):
    defines = {f"TILEWORK_{name}(X)": lists.get(name.lower(), "") for name in LISTS.split()}
    defines |= {"TILEWORK_BINDINGS": "1", "TILEWORK_VARARGS": varargs} | ({"TILEWORK_ENTRY": entry} if entry else {})
    return list(defines.items())


def kernel(folder, text, role="reader", cores=1, **more):
    path = folder / f"{role}.cpp"
    path.write_text(text)
    return ttnn.KernelDescriptor(path, core_ranges=row_of(cores), config=CONFIGS[role], **more)


def launch(tensors, *kernels, cores=1):
    buffers = [
        ttnn.CBDescriptor(2 * TILE_BYTES, row_of(cores), [ttnn.CBFormatDescriptor(index, ttnn.bfloat16, TILE_BYTES)])
        for index in (0, 1)
    ]
    flags = [ttnn.SemaphoreDescriptor(id=i, core_ranges=row_of(cores), initial_value=0) for i in range(2)]
    ttnn.generic_op(tensors, ttnn.ProgramDescriptor(list(kernels), flags, buffers))


def words_in_l1(device, count=16, cores=1):
    shards = ttnn.ShardSpec(row_of(cores), [1, count], ttnn.ShardOrientation.ROW_MAJOR)
    memory = ttnn.MemoryConfig(ttnn.TensorMemoryLayout.HEIGHT_SHARDED, ttnn.BufferType.L1, shards)
    return ttnn.from_torch(
        torch.zeros(cores, count, dtype=torch.int32), ttnn.int32, device=device, memory_config=memory
    )


def test_named_arguments_varargs_scratchpads_and_optional_bindings(device, tmp_path):
    out, pad = words_in_l1(device), words_in_l1(device)
    text = """
    #include "experimental/kernel_args.h"
    #include "api/tensor/local_tensor_accessor.h"
    template <uint32_t scale> TT_KERNEL void entry(uint32_t own, uint32_t shared) {
        static_assert(scale == 3 && get_arg(args::scale) == 3 && dfb::in == 1);
        static_assert(get_num_compile_time_varargs() == 1 && get_compile_time_vararg<0>() == 77);
        static_assert(dfb::get_token_if_present<"in">() == &dfb::in && !dfb::get_token_if_present<"i">());
        constexpr auto* absent = tensor::get_token_if_present<"bias">();
        if constexpr (absent != nullptr) { TensorAccessor bias(*absent); }
        Scratchpad<uint32_t> pad(scratch::pad);
        uint32_t next = 0, sum = 0;
        for (uint32_t& word : pad) { word = ++next; }
        for (uint32_t i = 0; i < pad.size(); ++i) { sum += pad[i]; }
        Semaphore flag(sem::flag), other(sem::other);
        flag.set(9);
        flag.relay_unicast(Noc(), other, my_x[0], my_y[0]);
        other.wait(9);
        const auto [result] = make_local_tensor_accessors<uint32_t>(tensor::all);
        auto at = result.local_mem();
        for (uint32_t word : {own, shared, get_vararg(1), get_common_vararg(0), sum, other.value(),
                              DataflowBuffer(dfb::in).get_total_size_bytes()}) { *at++ = word; }
        pad[get_vararg(0)] = 0;
    }"""
    defines = bindings(
        "1,3,1",
        "template <uint32_t> void entry(uint32_t, uint32_t); "
        "void kernel_main() { entry<get_arg(args::scale)>(get_arg(args::own), get_arg(args::shared)); }",
        compile_time_args="X(scale,3)",
        runtime_args="X(own,0)",
        common_args="X(shared,0)",
        buffers="X(in,1,1,1)",
        semaphores="X(flag,0)X(other,1)",
        tensors="X(out,1,1)",
        tensor_sequences="X(all,out)",
        scratchpads="X(pad,2,16,255)",
    )

    def run(index):
        common = [22, out.buffer_address(), pad.buffer_address(), 44]
        more = {"compile_time_args": [77, 0, 64], "runtime_args": [(ttnn.CoreCoord(0, 0), [11, index, 33])]}
        launch([pad, out], kernel(tmp_path, text, defines=defines, common_runtime_args=common, **more))

    run(3)
    assert ttnn.to_torch(out)[0, :7].tolist() == [11, 22, 33, 44, 10, 9, 2 * TILE_BYTES]
    with pytest.raises(RuntimeError, match="indexes a Scratchpad beyond its size"):
        run(4)


COPIES = {
    "by page": "for (const auto& page : in.pages()) { copy(page, {}, page.page_id()); }",
    "by shard": "for (auto shard : in.strided_shard_pages()) for (auto& page : shard) copy(page, {}, page.page_id());",
    "erased": """const AbstractTensorAccessorWrapper any(in);
        for (uint32_t i = 0; i < in.dspec().tensor_volume(); ++i) { copy(any, {.page_id = i}, i); }""",
}


@pytest.mark.parametrize(
    ("flags", "how"),
    [(0, "by shard"), (IN_DRAM, "by page"), (SHAPES_AT_RUN_TIME, "erased"), (ALL_AT_RUN_TIME, "by shard")],
)
def test_an_accessor_finds_every_page_of_uneven_shards_several_to_a_bank(device, tmp_path, flags, how):
    tiles, shard, banks = [3, 3, 5], [2, 1, 2], 5
    values = torch.randn(tiles[0], tiles[1] * 32, tiles[2] * 32).bfloat16()
    kind = ttnn.BufferType.DRAM if flags & IN_DRAM else ttnn.BufferType.L1
    memory = ttnn.MemoryConfig(kind, ttnn.NdShardSpec([shard[0], shard[1] * 32, shard[2] * 32], row_of(banks)))
    nodes = [device.worker_core_from_logical_core(ttnn.CoreCoord(x, 0)) for x in range(banks)]
    places = [x << 8 if flags & IN_DRAM else node.x << 8 | node.y for x, node in enumerate(nodes)] + [0]
    packed = [places[i] | places[i + 1] << 16 for i in range(0, banks, 2)]
    parts = {4: [len(tiles)], 8: [banks], 16: tiles, 32: shard, 64: packed}
    fixed, common = (
        [word for bit, part in parts.items() if bool(flags & bit) == late for word in part] for late in (0, 1)
    )
    text = """
    void kernel_main() {
        const auto in = TensorAccessor(tensor::in);
        const auto out = TensorAccessor(tensor::out);
        static_assert(decltype(out)::DSpec::is_interleaved && !decltype(in)::DSpec::is_interleaved);
        Noc noc;
        DataflowBuffer buffer(dfb::tiles);
        const auto copy = [&]<class From>(const From& from, typename noc_traits_t<From>::src_args_type where, uint32_t to) {
            buffer.reserve_back(1);
            noc.async_read(from, buffer, out.get_aligned_page_size(), where, {});
            noc.async_read_barrier();
            buffer.push_back(1);
            buffer.wait_front(1);
            noc.async_write(buffer, out, buffer.get_tile_size(), {}, {.page_id = to});
            buffer.write_barrier(noc);
            buffer.pop_front(1);
        };"""
    with tilework.check():
        source = ttnn.from_torch(values, layout=ttnn.TILE_LAYOUT, device=device, memory_config=memory)
        out = ttnn.empty(values.shape, ttnn.bfloat16, ttnn.TILE_LAYOUT, device)
        reader = kernel(
            tmp_path,
            text + COPIES[how] + "}",
            defines=bindings(buffers="X(tiles,0,1,1)", tensors="X(out,0,0)X(in,1,2)"),
            compile_time_args=[IN_DRAM | PAGE_SIZE_AT_RUN_TIME, SHARDED | flags, TILE_BYTES, *fixed],
            common_runtime_args=[out.buffer_address(), TILE_BYTES, source.buffer_address(), *common],
        )
        launch([source, out], reader)
        assert math.prod(tiles) > banks and torch.equal(ttnn.to_torch(out), values)


def test_a_compute_kernel_takes_buffers_by_name(device, tmp_path):
    values = torch.randn(32, 32).bfloat16()
    source = ttnn.from_torch(values, layout=ttnn.TILE_LAYOUT, device=device)
    out = ttnn.empty_like(source)
    mover = """void kernel_main() {
        DataflowBuffer in(dfb::in), out(dfb::out);
        Noc noc;
        in.reserve_back(1);
        noc.async_read(TensorAccessor(tensor::a), in, 2048, {.page_id = 0}, {});
        noc.async_read_barrier();
        in.push_back(1);
        out.wait_front(1);
        noc.async_write(out, TensorAccessor(tensor::b), 2048, {}, {.page_id = 0});
        noc.async_write_barrier();
        out.pop_front(1);
    }"""
    doubler = """#include "api/compute/eltwise_binary.h"
    void kernel_main() {
        DataflowBuffer in(dfb::in), out(dfb::out);
        binary_op_init_common(dfb::in, dfb::in, dfb::out);
        add_tiles_init(dfb::in, dfb::in);
        in.wait_front(1);
        out.reserve_back(1);
        tile_regs_acquire();
        add_tiles(dfb::in, dfb::in, 0, 0, 0);
        tile_regs_commit();
        tile_regs_wait();
        pack_tile(0, dfb::out);
        tile_regs_release();
        in.pop_front(1);
        out.push_back(1);
    }"""
    launch(
        [source, out],
        kernel(
            tmp_path,
            mover,
            defines=bindings(buffers="X(in,0,1,0)X(out,1,0,1)", tensors="X(a,0,0)X(b,0,1)"),
            compile_time_args=[IN_DRAM, TILE_BYTES],
            common_runtime_args=[source.buffer_address(), out.buffer_address()],
        ),
        kernel(tmp_path, doubler, "compute", defines=bindings(buffers="X(in,0,0,1)X(out,1,1,0)")),
    )
    assert torch.equal(ttnn.to_torch(out), values * 2)
