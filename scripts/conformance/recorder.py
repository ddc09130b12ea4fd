"""Turns MXNet's answers into cases, and checks each against the reference."""

import collections
import dataclasses
from collections.abc import Iterable, Sequence
from pathlib import Path

from . import reference
from .compare import disagreement
from .corpus import Case
from .faults import listed_fault
from .implementations import Reference
from .makers import Request
from .mxnet_worker import Answer, WorkerError, ask_mxnet

ONLY_IN_MXNET_2 = {"_npi_fill_diagonal"}


@dataclasses.dataclass
class Recording:
    cases: list[Case] = dataclasses.field(default_factory=list)
    left_out: list[str] = dataclasses.field(default_factory=list)  # for a listed fault of MXNet's
    disagreements: list[str] = dataclasses.field(default_factory=list)  # with no such excuse


def record(requests: Sequence[Request], mxnet2: Path | None = None) -> Recording:
    old = [request for request in requests if request.op not in ONLY_IN_MXNET_2]
    new = [request for request in requests if request.op in ONLY_IN_MXNET_2]
    if new and mxnet2 is None:
        raise WorkerError(f"{new[0].op} is not in MXNet 1.9.1: give a folder with 2.0.0b1 as --mxnet2")
    answers = ask_mxnet(old, "1.9.1") + (ask_mxnet(new, "2.0", mxnet2) if new else [])
    return judge(zip(old + new, answers, strict=True))


def judge(exchanges: Iterable[tuple[Request, Answer]]) -> Recording:
    recording, groups = Recording(), collections.defaultdict(list)
    for request, answer in exchanges:
        name = reference.RULES[request.op].name
        case = _as_case(f"{name}/{len(groups[name])}", request, answer)
        problem = _unexpected(request, answer) or _against_reference(case)
        if problem is None:
            groups[name].append(case)
        elif fault := listed_fault(case, answer):
            recording.left_out.append(f"{_describe(request)}: {fault}")
        else:
            recording.disagreements.append(f"{_describe(request)}: {problem}")
    recording.cases = [case for group in groups.values() for case in group]
    return recording


def _as_case(case_id: str, request: Request, answer: Answer) -> Case:
    call = request.op, request.attrs, request.inputs
    if request.invalid or answer.outputs is None:
        return Case(case_id, *call)
    exact, scalar = reference.RULES[request.op].exact, reference.is_scalar(*call)
    return Case(case_id, *call, answer.outputs, request.head_grads, answer.input_grads, exact, scalar)


def _unexpected(request: Request, answer: Answer) -> str | None:
    if answer.crashed:
        return "MXNet crashed or hung"
    if request.invalid != (answer.refusal is not None):
        return "MXNet accepted an invalid request" if request.invalid else f"MXNet refused: {answer.refusal}"
    return None


def _against_reference(case: Case) -> str | None:
    problem = disagreement(case, Reference())
    return problem and f"the reference differs from MXNet: {problem}"


def _describe(request: Request) -> str:
    return " ".join([request.op, str(request.attrs), *(f"{x.dtype}{list(x.shape)}" for x in request.inputs)])
