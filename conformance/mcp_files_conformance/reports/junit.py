"""JUnit XML. It agrees with the exit status, and only a pass is green: what neither passes nor fails is skipped."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ..model import Outcome, Result
from .report import Report, message_of, rules_of
from .text import one_line, printable


def to_junit(report: Report) -> str:
    root = Element("testsuites", name=one_line(report.implementation))
    for group, sections in report.sections.items():
        suite = SubElement(root, "testsuite", name=group, timestamp=report.finished.strftime("%Y-%m-%dT%H:%M:%S"))
        for section, results in sections.items():
            suite.extend(_testcase(report, result, f"{group}: {section}") for result in results)

    problems = {f"baseline entry {entry}": problem for entry, problem in report.stale_entries.items()}
    if not report.judged:
        problems["the run"] = report.headline
    if problems:
        suite = SubElement(root, "testsuite", name="run")
        for name, problem in problems.items():
            testcase = SubElement(suite, "testcase", name=one_line(name), classname="run", time="0")
            SubElement(testcase, "failure", message=problem)

    for element in [root, *root]:
        for attribute, tag in {"tests": "testcase", "failures": "failure", "errors": "error"}.items():
            element.set(attribute, str(len(element.findall(f".//{tag}"))))
        element.set("skipped", str(len(element.findall(".//skipped"))))
        element.set("time", f"{sum(float(case.attrib['time']) for case in element.iter('testcase')):.3f}")
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'


def _testcase(report: Report, result: Result, classname: str) -> Element:
    testcase = Element("testcase", name=result.case.id, classname=classname, time=f"{result.seconds:.3f}")
    message = one_line(f"{result.outcome}: {message_of(result)}")
    if report.fails_run(result):
        tag = "error" if result.outcome is Outcome.HARNESS_ERROR else "failure"
        SubElement(testcase, tag, message=message, type=result.outcome).text = printable(_story(result))
    elif result.outcome is not Outcome.PASS:
        SubElement(testcase, "skipped", message=f"in the baseline, {message}" if report.is_excused(result) else message)
    return testcase


def _story(result: Result) -> str:
    paragraphs = [result.case.title, message_of(result)]
    paragraphs += [f"{rule.id} ({rule.level}): {rule.rule}\n{rule.url}" for rule in rules_of(result.case)]
    paragraphs += [f">>> {exchange.request}\n\n<<< {exchange.response}" for exchange in result.exchanges]
    return "\n\n".join(paragraphs)
