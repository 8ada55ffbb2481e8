"""Cox's partial likelihood, for targets of two columns: a time, and whether it was an event."""

import numpy as np

lazy from minigate.autograd import Array, Operand, Rule, Tensor, op, value_of

TIES = ("efron", "breslow")


def cox_loss(risks: Operand, target: Operand, ties: str = "efron") -> Tensor:
    """Minus the log partial likelihood, over the number of events. `risks` are log hazards."""
    times, shape = value_of(target), value_of(risks).shape
    if ties not in TIES:
        raise ValueError(f"ties must be {' or '.join(map(repr, TIES))}, not {ties!r}")
    if times.shape[1:] != (2,) or shape not in ((len(times),), (len(times), 1)):
        raise ValueError(
            "each row needs one risk, and a target of time and event; "
            f"the shapes are {shape} and {times.shape}"
        )
    time, event = times.T
    if not (time.min() >= 0 and np.all(event == (event != 0))):
        check_survival(times)
    return partial_likelihood(risks, time=time, event=event != 0, ties=ties)


@op()
def partial_likelihood(risks: Array, *, time: Array, event: Array, ties: str) -> Rule:
    """One sort and two running sums, both kept as logarithms so that no risk can overflow."""
    order = np.argsort(-time)  # Latest first: all rows up to the end of a tie are then at risk.
    risk, event, time = risks.ravel()[order].astype(np.float64), event[order], time[order]
    begins_tie = np.concatenate([[True], time[1:] != time[:-1]])
    tie, first = begins_tie.cumsum() - 1, np.flatnonzero(begins_tie)
    log_at_risk = np.logaddexp.accumulate(risk)[np.append(first[1:], len(risk)) - 1][tie]
    share = event * np.exp(risk - log_at_risk)

    def tie_total(values: Array) -> Array:
        return np.asarray(np.bincount(tie, values)[tie])

    # Efron: when the l-th of m tied events happens, l/m of each of them has already left.
    earlier = event.cumsum() - event
    gone = (earlier - earlier[first][tie]) / np.maximum(tie_total(event), 1)
    gone *= event & (ties == "efron")
    remaining = 1 - gone * tie_total(share)
    log_divisor = log_at_risk + np.log(remaining)
    events = max(int(event.sum()), 1)

    def pullback(g: Array) -> Array:
        log_hazard = np.logaddexp.accumulate(np.where(event, -log_divisor, -np.inf)[::-1])[::-1]
        expected = np.exp(risk + log_hazard[first][tie]) - share * tie_total(gone / remaining)
        gradient = np.empty(len(risk))
        gradient[order] = (expected - event) * (g / events)
        return gradient.reshape(risks.shape)

    total = (log_divisor - risk)[event].sum()
    return np.asarray(total / events, np.result_type(risks, np.float32)), (pullback,)


def martingale_residuals(risks: Array, target: Array) -> Array:
    """For each row, its event less the events that these risks expect of it."""
    leaf = Tensor(risks, requires_grad=True)
    cox_loss(leaf, target).backward(-np.count_nonzero(target[:, 1]))
    return np.asarray(leaf.grad)


def explained_risk(risks: Array, target: Array) -> float:
    """An R² for survival, 1 − exp(−2 × the gain in log likelihood for each event)."""
    gain = cox_loss(np.zeros_like(risks), target).item() - cox_loss(risks, target).item()
    return float(-np.expm1(min(-2 * gain, 20)))


def ranked_times(target: Array) -> Array:
    """The same target with ranks for times. Only their order counts, and float32 keeps ranks."""
    return np.column_stack([np.unique(target[:, 0], return_inverse=True)[1], target[:, 1]])


def check_survival(target: Array, name: str = "the target") -> None:
    """Refuse anything but finite times from 0, and events of 0 or 1 that can be compared."""
    if target.shape[1:] != (2,):
        raise ValueError(
            f"a survival target has two columns, time and event, but its shape is {target.shape}"
        )
    time, event = target.T
    if not np.isin(event, (0, 1)).all():
        row = np.isin(event, (0, 1)).argmin()
        hint = "; are the columns swapped?" if np.isin(time, (0, 1)).all() else ""
        raise ValueError(
            "an event is 1 (or True) and a censored time is 0, "
            f"but in {name} row {row} has {event[row]:g}{hint}"
        )
    if not (usable := np.isfinite(time) & (time >= 0)).all():
        row = usable.argmin()
        raise ValueError(
            f"a time cannot be negative or missing, but in {name} row {row} has {time[row]:g}"
        )
    if not event.any():
        raise ValueError(f"{name} has no events: every time is censored")
    if np.all(event[time >= time[event == 1].min()] == 1) and np.ptp(time[event == 1]) == 0:
        raise ValueError("all events share one time, and no censored row lasts as long")
