"""What a save does to the name that it is given. Every kind of file is saved by the one routine."""

import os
import stat
import struct
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import run

import ttnn


def save(path, value=7):
    ttnn.dump_tensor(path, ttnn.full([2], value, ttnn.int32))


def saved(path):
    return ttnn.load_tensor(path).to_list()[0]


@pytest.mark.parametrize("mode", [0o600, 0o664, 0o750])
def test_a_file_keeps_its_mode_and_owner(tmp_path, mode):
    path = tmp_path / "w.tensorbin"
    save(path, 1)
    path.chmod(mode)
    owner = (1234, 4321) if os.geteuid() == 0 else (os.geteuid(), os.getegid())
    os.chown(path, *owner)
    save(path, 2)
    assert (stat.S_IMODE(path.stat().st_mode), path.stat().st_uid, path.stat().st_gid) == (mode, *owner)
    assert (saved(path), os.listdir(tmp_path)) == (2, [path.name])


def test_a_file_keeps_its_access_list(tmp_path):
    path, name = tmp_path / "w.tensorbin", "system.posix_acl_access"
    save(path)
    owner, user, group, mask, others = (1, 6, -1), (2, 4, 1234), (4, 0, -1), (16, 4, -1), (32, 0, -1)
    entries = b"".join(struct.pack("<HHi", *entry) for entry in (owner, user, group, mask, others))
    try:
        os.setxattr(path, name, struct.pack("<I", 2) + entries)
    except OSError:
        pytest.skip("this file system has no access lists")
    save(path)
    assert os.getxattr(path, name)[4:] == entries


def test_a_read_only_file_is_not_replaced(tmp_path):
    save(tmp_path / "w.tensorbin", 1)
    (tmp_path / "w.tensorbin").chmod(0o444)
    tmp_path.chmod(0o777)
    script = f"""import os, ttnn
os.chdir({str(tmp_path)!r}); os.seteuid(os.geteuid() or 1234); ttnn.dump_tensor("w.tensorbin", ttnn.ones([2]))"""
    assert "Permission denied" in run(sys.executable, "-c", script, check=False).stderr
    assert saved(tmp_path / "w.tensorbin") == 1


def test_links_are_followed_to_a_file_that_is_not_there_yet(tmp_path):
    (tmp_path / "disk").mkdir()
    (tmp_path / "disk/next").symlink_to("real.tensorbin")
    (link := tmp_path / "link.tensorbin").symlink_to("disk/next")
    for value in (1, 2):
        save(link, value)
        assert (link.is_symlink(), saved(tmp_path / "disk/real.tensorbin")) == (True, value)


def test_a_loop_of_links_is_an_error(tmp_path):
    (link := tmp_path / "link.tensorbin").symlink_to(link.name)
    with pytest.raises(RuntimeError, match="symbolic links"):
        save(link)
    assert link.is_symlink()


def test_a_pipe_is_written_to(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe.tensorbin")
    save(tmp_path / "file.tensorbin")
    with ThreadPoolExecutor(1) as thread:
        received = thread.submit(pipe.read_bytes)
        save(pipe)
    assert (pipe.is_fifo(), received.result()) == (True, (tmp_path / "file.tensorbin").read_bytes())


def test_processes_that_look_alike_do_not_share_a_draft(tmp_path):
    """As two containers do, they have one process id and one history. The first is killed with its draft open."""
    script = f"""import os, resource, signal, sys, ttnn
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
ttnn.dump_tensor({str(tmp_path / "w.tensorbin")!r}, ttnn.ones([4096]))"""
    as_pid_2 = ["unshare", "--map-root-user", "--pid", "--fork", "sh", "-c", '"$@"; true', "sh"]
    if run(*as_pid_2, "true", check=False).returncode != 0:
        pytest.skip("this user cannot make a PID namespace")
    for _ in range(2):
        run(*as_pid_2, sys.executable, "-c", script)
    assert len(os.listdir(tmp_path)) == 2
