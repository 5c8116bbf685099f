import pytest

from shiphold.errors import InputError
from shiphold.records.log import Log, read_log

WHOLE = b"[1]\n[22]\n[333]\n"


@pytest.mark.parametrize("size", range(len(WHOLE) + 1))
def test_a_log_cut_anywhere_keeps_its_whole_lines_and_can_be_carried_on(tmp_path, size):
    path = tmp_path / "log.jsonl"
    path.write_bytes(WHOLE[:size])
    kept = [[1], [22], [333]][: WHOLE[:size].count(b"\n")]
    assert list(read_log(path, list)) == kept
    log = Log(path)
    start = log.append(b"[4]")
    log.flush()
    log.close()
    assert list(read_log(path, list)) == [*kept, [4]]
    assert path.read_bytes()[start:] == b"[4]\n"


@pytest.mark.parametrize("damage", [b"[2", b"{}", b'["\xff"]', b"\0\0\0"])
def test_a_damaged_line_is_refused_and_not_skipped(tmp_path, damage):
    path = tmp_path / "log.jsonl"
    path.write_bytes(b"[1]\n" + damage + b"\n[3]\n")
    with pytest.raises(InputError, match=r"log.jsonl:2: this line is damaged"):
        list(read_log(path, list))
