title: Grounded answer
guidelines: |
  Judge the answer against the sources shown, not against what you know.

  - A claim that is true in the world but absent from the sources is unsupported.
  - Saying that the sources do not settle the question is right when they do not.
criteria:
  - key: support
    question: Do the sources back every claim?
    scale: ordinal
    levels:
      - {label: 0, name: Contradicted, anchor: A claim conflicts with the sources., fatal: true}
      - {label: 1, name: Unsupported, anchor: A claim is not in the sources.}
      - {label: 2, name: Supported, anchor: Every claim is in the sources or follows from them., passes: true}
  - key: coverage
    question: Does it use what the sources say on the question?
    scale: ordinal
    levels:
      - {label: 0, name: Misses it, anchor: Leaves out the main point.}
      - {label: 1, name: Partial, anchor: Has the main point but drops a condition that matters.}
      - {label: 2, name: Complete, anchor: Has all that the person needs from the sources., passes: true}
  - key: citations
    question: Does each citation point to a passage that backs its claim?
    scale: nominal
    levels:
      - {label: 0, name: "No", anchor: At least one points elsewhere or to nothing.}
      - {label: 1, name: "Yes", anchor: Every one does., passes: true}
