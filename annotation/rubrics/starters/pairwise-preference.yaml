title: Pairwise preference
guidelines: |
  Read both answers before you choose. Their order is random.

  Being correct comes first, then being useful. Give no credit for length or formatting.
criteria:
  - key: winner
    question: Which answer serves the person better?
    scale: pairwise
    compare: [answer_a, answer_b]
    levels:
      - {label: a, anchor: The person would be better off with this one.}
      - {label: b, anchor: The person would be better off with this one.}
      - {label: tie, name: Tie, anchor: They are equally good or equally bad.}
