"""Each way of installing, used from outside the checkout."""

import shutil
import sys

import pytest
from support import ROOT, run

pytestmark = pytest.mark.slow


def assert_builds_the_example(prefix, folder):
    shutil.copytree(ROOT / "examples/cpp", folder / "cpp")
    for compiler in ("g++", "g++-11", "clang++-19"):  # Ubuntu 22.04 has GCC 11
        build = folder / f"build-{compiler}"
        run("cmake", "-S", folder / "cpp", "-B", build, "-GNinja", f"-DCMAKE_PREFIX_PATH={prefix}", CXX=compiler)
        run("cmake", "--build", build)
        assert run(build / "softmax").stdout == "sevenths: 1.000 2.000 4.000\n"
        loaded = [line for line in run("ldd", build / "softmax").stdout.splitlines() if "hwy" in line or "fmt" in line]
        assert all(str(prefix) in line for line in loaded), loaded


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_pip_install(tmp_path, source, monkeypatch):
    # With its build folder as deep as the checkout's, wherever pip puts the sources, ccache serves most of the build.
    monkeypatch.setenv("SKBUILD_BUILD_DIR", "build/wheel")
    monkeypatch.setenv("CCACHE_BASEDIR", str(ROOT if source == "wheel" else tmp_path))
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    shutil.rmtree(ROOT / "build/wheel", ignore_errors=True)
    run(sys.executable, "-m", "venv", tmp_path / "env")
    python = tmp_path / "env/bin/python"
    if source == "wheel":
        run(python, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", tmp_path / "dist", ROOT)
    run(
        python, "-m", "pip", "install", next(tmp_path.glob("dist/*.whl")) if source == "wheel" else f"git+file://{ROOT}"
    )

    installed = {line.split()[0].split("==")[0] for line in run(python, "-m", "pip", "freeze").stdout.splitlines()}
    assert installed == {"numpy", "PyYAML", "tilework"}
    assert list(tmp_path.glob("env/lib/*/site-packages/ttnn/_native.pyi"))
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    assert "agrees with running the whole sequence" in run(python, tmp_path / "examples/demo.py").stdout
    assert_builds_the_example(run(tmp_path / "env/bin/tilework", "info", "--cmake-prefix").stdout.strip(), tmp_path)


def test_cmake_install_needs_no_python_and_can_be_moved(tmp_path):
    build = ROOT / "build/plain"
    run("cmake", "-S", ROOT, "-B", build, "-GNinja", "-DCMAKE_DISABLE_FIND_PACKAGE_Python=ON")
    run("cmake", "--build", build)
    run("cmake", "--install", build, "--prefix", tmp_path / "first")
    prefix = (tmp_path / "first").rename(tmp_path / "moved")
    assert run(prefix / "bin/tilework", "info", "--cmake-prefix").stdout == f"{prefix}\n"
    assert_builds_the_example(prefix, tmp_path)
