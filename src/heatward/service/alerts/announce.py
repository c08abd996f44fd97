"""Store warnings together with the CAP messages and notifications that they cause."""

from dataclasses import replace

from heatward.forecast.site import MAX_LAG
from heatward.service.alerts import cap, outbox
from heatward.service.alerts.messages import heat_message, operator_message
from heatward.service.assessment import Assessment
from heatward.service.board import Watched, save_site
from heatward.service.settings import Settings
from heatward.service.store import scores
from heatward.service.store.database import Connection
from heatward.service.store.issues import Issue, save_issue


def announce(
    connection: Connection, settings: Settings, assessments: list[Assessment], now: float
) -> list[Watched]:
    """The sites as they stand once the caller's transaction is committed."""
    sites, changed = [], []
    for assessment in assessments:
        before, issue = assessment.site, _standing_issue(connection, assessment)
        alert = before.alert.after(issue.as_of, issue.levels, issue.last_observed)
        lost = bool(before.problem) or _is_lost(issue)
        site = replace(before, issue=issue, alert=alert, lost=lost)
        save_site(connection, site)
        scores.save_outcomes(connection, assessment.outcomes)
        # A standing alert is renewed daily, so that it never lapses for want of data.
        renewed = any(alert.public) and alert.as_of != before.alert.as_of
        if renewed or alert.public != before.alert.public:
            cap.publish(connection, site, now)
        for recipient in settings.recipient:
            if recipient.follows(site.name) and (
                message := heat_message(
                    site, recipient, outbox.told(connection, recipient, site.name), now
                )
            ):
                outbox.add(connection, recipient, message, now)
        sites.append(site)
        changed += [site] * (lost != before.lost)
    for recipient in settings.recipient:
        if recipient.operator and (own := [s for s in changed if recipient.follows(s.name)]):
            outbox.add(connection, recipient, operator_message(own, recipient, now), now)
    return sites


def _standing_issue(connection: Connection, assessment: Assessment) -> Issue:
    old, new = assessment.site.issue, assessment.issue
    # A file that is unreadable for a moment does not take away the day's warning.
    if (
        old
        and old.as_of == new.as_of
        and (old.content == new.content or (old.model and not new.model))
    ):
        return old
    new = save_issue(connection, new)
    if assessment.forecast:
        scores.open_scores(connection, new, assessment.forecast)
    return new


def _is_lost(issue: Issue) -> bool:
    """A forecast may still give levels for a station that has gone silent."""
    return issue.levels[0] is None or issue.as_of - (issue.last_observed or 0) > MAX_LAG
