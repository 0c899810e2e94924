from xml.etree.ElementTree import fromstring

from fourfold.gates.junit import junit_xml
from fourfold.records.checks import Check
from fourfold.records.gates import Gate
from tests.store.stored_runs import a_result


def test_gates_and_checks_become_cases_whose_text_stays_text():
    message = '"<b>&]]>\x1b[31m\x00 한글" moved'
    gates = tuple(Gate(rule=one, outcome=one, message=message) for one in ("pass", "warn", "fail"))
    checks = (Check(code="drift", outcome="skip", message="No reference."),)
    root = fromstring(junit_xml(a_result("1", "gate_failed", gates=gates, checks=checks)))
    assert [root.get(total) for total in ("tests", "failures", "skipped")] == ["4", "1", "1"]
    assert [case.get("name") for case in root.iterfind(".//testcase[failure]")] == ["fail"]
    assert root.find(".//failure").text == '"<b>&]]>\ufffd[31m\ufffd 한글" moved'


def test_data_refused_before_any_check_is_a_failure():
    root = fromstring(junit_xml(a_result("1", "data_refused", reason="t.csv has no rows.")))
    assert root.find(".//failure").get("message") == "t.csv has no rows."
