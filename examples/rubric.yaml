title: Example (simulated raters)
guidelines: Judge only against what the item shows.
criteria:
  - key: accuracy
    question: Is the answer correct?
    scale: ordinal
    levels:
      - {label: 0, name: Wrong, anchor: "Wrong or misleading.", fatal: true}
      - {label: 1, name: Incomplete, anchor: "True, but a key condition is missing."}
      - {label: 2, name: Correct, anchor: "Correct and complete.", passes: true}
