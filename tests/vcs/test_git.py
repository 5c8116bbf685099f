import os
import subprocess

import pytest

from shiphold.errors import InputError
from shiphold.vcs.git import Repository, differing
from shiphold.vcs.git_export import export, require_commit

SETTINGS = ("user.name=Test", "user.email=test@example.com", "protocol.file.allow=always")


def git(folder, *args):
    options = [word for setting in SETTINGS for word in ("-c", setting)]
    subprocess.run(["git", *options, *args], cwd=folder, check=True, capture_output=True)


def commit(folder):
    git(folder, "add", "-A")
    git(folder, "commit", "-m", "change")


def create(folder, *names):
    folder.mkdir()
    git(folder, "init", "-b", "main")
    for name in names:
        (folder / name).write_text(name)
    commit(folder)
    return Repository(folder)


def test_files_on_disk_read_the_same_once_they_are_committed(tmp_path):
    repository = create(tmp_path / "a", "edited", "gone", "touched", "script", 'odd "é\n')
    root = repository.root
    (root / "link").symlink_to("gone")
    commit(root)
    (root / "link").unlink()
    (root / "link").symlink_to("edited")
    (root / "edited").write_text("new")
    (root / 'odd "é\n').write_text("new")
    (root / "gone").unlink()
    (root / "script").chmod(0o755)
    os.utime(root / "touched", (1, 1))
    on_disk = repository.tracked_files()
    changed = differing(on_disk, repository.files_at("HEAD"))
    assert changed == {"edited", "gone", "script", "link", 'odd "é\n'}
    commit(root)
    assert on_disk == repository.files_at("HEAD")


def test_an_export_has_its_submodules_and_no_link_back(tmp_path):
    inner, outer = create(tmp_path / "inner", "prompt"), create(tmp_path / "outer", "agent")
    git(outer.root, "submodule", "add", inner.root, "inner")
    (outer.root / "link").symlink_to(outer.root / "agent")
    commit(outer.root)
    for name in ("agent", "inner/prompt"):
        (outer.root / name).write_text("candidate")
    export(outer, "HEAD", copy := tmp_path / "copy")
    assert [(copy / name).read_text() for name in ("link", "inner/prompt")] == ["agent", "prompt"]
    assert differing(outer.tracked_files(), outer.files_at("HEAD")) == {"agent", "inner"}


def test_an_export_is_filtered_as_its_own_commit_says(tmp_path):
    repository = create(tmp_path / "a", "data")
    (repository.root / ".gitattributes").write_text("data filter=loud")
    commit(repository.root)
    git(repository.root, "config", "filter.loud.smudge", "tr a-z A-Z")
    (repository.root / ".gitattributes").write_text("")
    export(repository, "HEAD", tmp_path / "copy")
    assert (tmp_path / "copy/data").read_text() == "DATA"


def test_an_lfs_pointer_in_place_of_data_that_the_working_tree_has_is_refused(tmp_path):
    repository = create(tmp_path / "a", "agent")
    (repository.root / "data").write_text("version https://git-lfs.github.com/spec/v1\n")
    commit(repository.root)
    (repository.root / ".gitattributes").write_text("data filter=lfs")
    export(repository, "HEAD", tmp_path / "neither has it")
    (repository.root / "data").write_text("the data")
    with pytest.raises(InputError, match="only the LFS pointer of data"):
        export(repository, "HEAD", tmp_path / "copy")


def test_a_shallow_clone_is_given_a_fetch_command_that_works(tmp_path):
    origin = create(tmp_path / "origin", "agent").root
    git(origin, "switch", "-c", "branch")
    git(tmp_path, "clone", "--depth=1", origin.as_uri(), "clone")
    clone = Repository(tmp_path / "clone")
    for ref in ("main", "origin/main"):
        with pytest.raises(InputError, match="shallow") as refusal:
            require_commit(clone, ref)
        git(clone.root, *str(refusal.value).partition(": git ")[2].split())
        assert require_commit(clone, ref)


@pytest.mark.parametrize("ref", ["mian", "--all", "HEAD:agent"])
def test_what_is_no_commit_is_refused(tmp_path, ref):
    with pytest.raises(InputError, match="does not know"):
        require_commit(create(tmp_path / "a", "agent"), ref)
