from pathlib import Path

from wordclust.runtime.memory import cgroup_limits


def test_a_containers_limits_are_found():
    for name, content in {
        "cgroup": "0::/jobs/mine\n4:memory:/docker/abc\n3:cpu:/other\n",
        "fs/jobs/mine/memory.max": "max\n",
        "fs/jobs/memory.max": "2000\n",
        "fs/memory/memory.limit_in_bytes": "3000\n",
        "fs/other/memory.max": "1\n",
    }.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(content)
    assert cgroup_limits(Path("cgroup"), Path("fs")) == [2000, 3000]
    assert cgroup_limits(Path("none"), Path("fs")) == []
