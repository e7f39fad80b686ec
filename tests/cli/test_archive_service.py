"""The service does not see the variables from which a shell's commands take their credentials."""

import json

from tests.program import Computer, eventually

KEY = "LIGHTHOUSE_API_KEY"
LISTEN = ("--listen", "127.0.0.1:0")


def test_add_names_the_variables_that_a_later_service_will_not_get(tmp_path, lighthouse):
    a = Computer(tmp_path, "a1")

    said = a.attempt("archive", "add", "filecoin").stderr

    assert "the service does not get" in said and "import-environment" in said and KEY in said
    assert lighthouse.environment[KEY] not in said


def test_add_names_the_variable_that_the_running_service_lacks(tmp_path, lighthouse):
    a = Computer(tmp_path, "a1")
    a.variables[KEY] = ""
    with a.serving(*LISTEN):
        del a.variables[KEY]
        assert f"does not get {KEY} from" in a.attempt("archive", "add", "filecoin").stderr


def test_add_is_silent_if_the_service_has_them_or_needs_none(tmp_path, lighthouse):
    a, b = Computer(tmp_path, "a1"), Computer(tmp_path, "b1")
    with a.serving(*LISTEN):
        done = [a.attempt("archive", "add", "filecoin")]
    done.append(b.attempt("archive", "add", tmp_path / "archive"))

    assert [(one.returncode, "service" in one.stderr) for one in done] == [(0, False)] * 2


def test_doctor_says_that_the_service_cannot_use_the_archive(tmp_path, lighthouse):
    def checks():
        found = json.loads(a.attempt("doctor", "--json").stdout)["checks"]
        return [check for check in found if check["subject"] == "archive"]

    a = Computer(tmp_path, "a1", archive_batch=1)
    a.variables["HOME"] = str(tmp_path)
    a.say("archive", "add", "filecoin")
    assert [(check["state"], KEY in check["remedy"]) for check in checks()] == [("warning", True)]

    a.variables[KEY] = ""
    with a.serving(*LISTEN):
        del a.variables[KEY]
        a.run("remember", "for the service to flush", "--team")
        eventually(lambda: a.run("archive", "status")["last_error"])
        a.say("archive", "flush")

        ((state, finding),) = [(check["state"], check["finding"]) for check in checks()]
        assert state == "fault" and "the service cannot use the archive" in finding
