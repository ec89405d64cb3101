title: Two replies side by side (imported, simulated labels)
guidelines: |
  Read both replies before you choose. Their order is random. Being correct comes first, then being useful.
criteria:
  - key: winner
    question: Which reply serves the person better?
    scale: pairwise
    compare: [reply_1, reply_2]
    levels:
      - {label: a, anchor: The person would be better off with this one.}
      - {label: b, anchor: The person would be better off with this one.}
      - {label: tie, name: Tie, anchor: They are equally good or equally bad.}
  - key: subjects
    question: What does the policy extract cover?
    scale: multi
    levels:
      - {label: who, name: Who, anchor: Who or what qualifies.}
      - {label: money, name: Money, anchor: An amount or a share of the cost.}
      - {label: time, name: Time, anchor: A deadline or a period.}
  - key: effort
    question: How much reading does the policy extract take?
    scale: interval
    levels:
      - {label: 1, name: A glance, anchor: One rule.}
      - {label: 2, name: A little, anchor: A rule with a condition.}
      - {label: 3, name: Some, anchor: Several conditions.}
      - {label: 4, name: A lot, anchor: It has to be read twice.}
  - key: notes
    question: Is there anything else that the lead should know?
    scale: text
