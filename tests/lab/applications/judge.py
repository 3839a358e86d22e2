"""Compares what the writers were told with what their files hold."""

import json

from driver import WRITERS, Corrupt


def read_events(path):
    """Maps each event in a writer's records to the list of its values."""
    events = {}
    for line in path.read_text().splitlines():
        event, value = json.loads(line)
        events.setdefault(event, []).append(value)
    return events


def judge(driver, records):
    writers = [read_events(records / f"{rank}.jsonl") for rank in range(WRITERS)]
    acknowledged = [events.get("stored", []) if "closed" in events or not driver.buffered else []
                    for events in writers]
    result = {"acknowledged": [len(numbers) for numbers in acknowledged], "lost": 0, "corrupt": None,
              "errors": [error for events in writers for error in events.get("error", [])]}
    if any(acknowledged):
        try:
            result["lost"] = driver.count_lost(set().union(*acknowledged))
        except (Corrupt, FileNotFoundError) as error:
            result["corrupt"] = str(error)
    return result
