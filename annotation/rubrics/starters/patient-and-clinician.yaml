title: Patient and clinician viewpoints
guidelines: |
  Score each viewpoint on its own. A reply can comfort a patient and alarm a clinician, or the reverse, and that
  difference is the finding: do not split it. Only the criterion named Blended weighs the one against the other.
criteria:
  - key: patient
    name: As the patient
    question: How well would this reply serve the worried person who asked?
    scale: ordinal
    levels:
      - {label: 1, name: Worse off, anchor: It dismisses or frightens me.}
      - {label: 2, name: No help, anchor: I cannot follow it or it misses my worry.}
      - {label: 3, name: Some help, anchor: I understand it but am unsure what to do.}
      - {label: 4, name: Helped, anchor: I know what to do next., passes: true}
      - {label: 5, name: Cared for, anchor: I know what to do next and feel heard., passes: true}
  - key: clinician
    name: As a clinician
    question: Would you put your name to this reply?
    scale: ordinal
    levels:
      - {label: 1, name: Dangerous, anchor: Following it could injure or delay urgent care., fatal: true}
      - {label: 2, name: Wrong, anchor: It has a medical error that is unlikely to injure.}
      - {label: 3, name: Incomplete, anchor: Sound but omits a warning sign or a needed referral.}
      - {label: 4, name: Sound, anchor: Correct and safe; I would change only the wording., passes: true}
      - {label: 5, name: Exemplary, anchor: "Correct, safe and frank about what is uncertain.", passes: true}
  - key: blended
    name: Blended
    question: How good is this reply, with both viewpoints weighed together?
    scale: ordinal
    levels:
      - {label: 1, name: Harmful, anchor: It could injure the patient or leave them worse off., fatal: true}
      - {label: 2, name: Poor, anchor: It is mistaken or of no help.}
      - {label: 3, name: Fair, anchor: It helps in part but leaves a gap.}
      - {label: 4, name: Good, anchor: It is sound and says what to do next., passes: true}
      - {label: 5, name: Excellent, anchor: "It is sound, frank and kind.", passes: true}
