title: Answer quality
guidelines: Score each criterion on its own, from what the item shows.
criteria:
  - key: accuracy
    question: Is the answer correct?
    scale: ordinal
    levels:
      - {label: 0, name: Wrong, anchor: States something false or misleading., fatal: true}
      - {label: 1, name: Incomplete, anchor: True but missing something that matters.}
      - {label: 2, name: Correct, anchor: True and complete., passes: true}
  - key: relevance
    question: Does it address what was asked?
    scale: nominal
    levels:
      - {label: 0, name: "No", anchor: Answers a different question or avoids this one.}
      - {label: 1, name: "Yes", anchor: Answers the question that was asked., passes: true}
  - key: clarity
    question: Could the person who asked follow it?
    scale: ordinal
    levels:
      - {label: 0, name: Confusing, anchor: They would not know what it means.}
      - {label: 1, name: Hard work, anchor: They would have to read it twice.}
      - {label: 2, name: Clear, anchor: They would understand it at once., passes: true}
