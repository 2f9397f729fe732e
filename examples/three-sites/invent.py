"""Write invented notes for three hospitals, to try a study across sites. They describe nobody."""

import json
import random
from pathlib import Path

# A sentence, its trigger, and the finding's determinant and status.
PLAIN = [
    ("Smokes a pack a day.", "Smokes", "tobacco", "current"),
    ("Denies tobacco use.", "tobacco use", "tobacco", "none"),
    ("Quit smoking in 2010.", "smoking", "tobacco", "past"),
    ("Drinks wine at weekends.", "Drinks", "alcohol", "current"),
    ("No alcohol.", "alcohol", "alcohol", "none"),
]
OBLIQUE = [("Still lights up after meals.", "lights up", "tobacco", "current")]

for site, patients, oblique_share in [("north", 150, 0.1), ("south", 90, 0.25), ("east", 40, 0.15)]:
    dice, notes = random.Random(site), []
    for patient in range(patients):
        sentence, trigger, category, status = dice.choice(OBLIQUE if dice.random() < oblique_share else PLAIN)
        start = sentence.index(trigger)
        gold = [{"category": category, "status": status, "start": start, "end": start + len(trigger)}]
        for _ in range(dice.randint(1, 3)):
            name = f"{site}-{len(notes)}"
            notes.append({"id": name, "patient_id": patient, "text": f"{sentence} Visit {name}.", "gold": gold})
    Path(f"{site}.jsonl").write_text("".join(json.dumps(note) + "\n" for note in notes), encoding="utf-8")
