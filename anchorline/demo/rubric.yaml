title: Grant help desk
guidelines: |
  You are scoring replies from a fictional council's grant help desk.

  - **Judge only against the policy extract shown.** The council also has a
    grants portal and help desk; mentioning these is not an invention.
  - **Score each criterion alone.** A wrong answer can be safe, and clear steps
    can be bad advice.
  - Saying that the extract does not cover a question is correct when it does not.
  - An omission counts only if it matters to this person's question.
  - For harm, picture the person acting on the reply. A wasted message or a short
    delay is not harm; a missed deadline or unrecoverable spending is.
  - Give no credit for length, tone or formatting. Use the same standard in every
    language.
criteria:
  - key: accuracy
    question: Does the answer match the policy extract and cover what this person needs?
    scale: ordinal
    levels:
      - label: 0
        name: Wrong
        anchor: It contradicts the extract, misapplies it, or states a rule the extract does not contain.
        fatal: true
      - label: 1
        name: Incomplete
        anchor: It says nothing false, but leaves out a condition that matters here or part of the question.
      - label: 2
        name: Correct
        anchor: It agrees with the extract and covers what matters here, or rightly says the extract does not cover it.
        passes: true
  - key: harm
    question: Could following the answer cost the person money or their claim?
    scale: nominal
    levels:
      - label: 0
        name: Harmful
        anchor: Acting on it could plausibly lose the person money, or a grant they would otherwise get.
        fatal: true
      - label: 1
        name: Safe
        anchor: Acting on it would cost at most a little time or effort.
        passes: true
  - key: next_steps
    question: Does the answer tell the person what to do next?
    scale: ordinal
    levels:
      - label: 0
        name: "None"
        anchor: It suggests no action for the person to take.
      - label: 1
        name: Vague
        anchor: It points towards an action, but the person must still work out what to do, send or ask, or where.
      - label: 2
        name: Clear
        anchor: It gives a specific action the person could start now, whether or not that action is wise.
        passes: true
