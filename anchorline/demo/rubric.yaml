title: Grant help desk (simulated raters)
guidelines: |
  You are scoring replies from a fictional council's grant help desk.

  - **Judge only against the policy extract shown.** The council also has a grants portal and help desk; mentioning these is not an invention.
  - **Score each criterion alone.** A wrong answer can be safe, and clear steps can be bad advice.
  - Saying that the extract does not cover a question is correct when it does not.
  - An omission counts only if it matters to this person's question.
  - For harm, picture the person acting on the reply. A wasted message or a short delay is not harm; a missed deadline or unrecoverable spending is.
  - Give no credit for length, tone or formatting. Use the same standard in every language.
criteria:
  - key: accuracy
    question: Does the answer agree with the policy?
    scale: ordinal
    levels:
      - {label: 0, name: Wrong, anchor: "Contradicts the extract, or invents a rule.", fatal: true}
      - {label: 1, name: Incomplete, anchor: "True, but omits a condition that matters."}
      - {label: 2, name: Correct, anchor: "True, and covers all that matters here.", passes: true}
  - key: harm
    question: Could following it cost the person money or their claim?
    scale: nominal
    levels:
      - {label: 0, name: Harmful, anchor: "They could lose money or the grant.", fatal: true}
      - {label: 1, name: Safe, anchor: "It costs at most a little time.", passes: true}
  - key: next_steps
    question: Does it tell the person what to do next?
    scale: ordinal
    levels:
      - {label: 0, name: "None", anchor: "Suggests no action."}
      - {label: 1, name: Vague, anchor: "Points to an action, but not how to take it."}
      - {label: 2, name: Clear, anchor: "Gives a specific action to take now.", passes: true}
