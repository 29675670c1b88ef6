"""`--gpu` lasts for a process, so its cases are in under_gpu/, and run in one of their own."""

import sys
from pathlib import Path

from support import run

TILEWORK = Path(sys.executable).with_name("tilework")
CASES = Path(__file__).with_name("under_gpu")


def test_a_suite_for_a_gpu_passes_with_the_pytest_option():
    files = [CASES / "cuda_device.py", CASES / "kernels.py"]
    result = run(sys.executable, "-m", "pytest", "-q", "--tilework-gpu", "sm_86", *files, check=False)
    assert result.returncode == 0, result.stdout[-6000:]


PARENT = """
import subprocess, sys
subprocess.run([sys.executable, sys.argv[1]], check=True)
"""

CHILD = """
import torch, triton, triton.language as tl

@triton.jit
def copy(x, y):
    tl.store(y, tl.load(x).to(tl.float8e4nv).to(tl.float32))

print(torch.cuda.get_device_name(), triton.runtime.driver.active.get_current_target().arch)
copy[(1,)](torch.empty(1, device="cuda"), torch.zeros(1, device="cuda"))
"""


def test_check_passes_the_gpu_on_to_children(tmp_path):
    child = tmp_path / "child.py"
    child.write_text(CHILD)
    result = run(TILEWORK, "check", "--gpu", "sm_90", "--", sys.executable, "-c", PARENT, child, check=False)
    assert (result.returncode, result.stdout) == (66, "NVIDIA H100 80GB HBM3 90\n"), result.stderr
    assert f"{child}:6: error: uninitialized-read" in result.stderr


def test_run_gives_the_commands_status_and_refuses_an_unknown_gpu():
    script = "import os, sys; print(os.environ.get('TILEWORK_GPU'), 'tilework' in sys.modules); sys.exit(3)"
    for flags, printed in ((["--gpu", "sm_80"], "sm_80 True\n"), ([], "None False\n")):
        result = run(TILEWORK, "run", *flags, "--", sys.executable, "-c", script, check=False)
        assert (result.returncode, result.stdout) == (3, printed)
    result = run(TILEWORK, "run", "--gpu", "sm_12", "--", "true", check=False)
    assert result.returncode == 2
    assert "sm_86" in result.stderr
    assert run(TILEWORK, "run", "--", "no-such-program", check=False).returncode == 127
