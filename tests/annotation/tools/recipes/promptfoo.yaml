prompts: ["Answer this: {{question}}"]
providers: [{id: "file://bot.cjs", label: bot-a}]
defaultTest:
  options: {provider: "file://grader.cjs"}
  assert:
    - {type: llm-rubric, value: States the deadline, metric: accuracy}
    - {type: not-contains, value: stupid}
tests:
  - vars: {question: "When is it due?", topic: dates}
  - vars: {question: "Who decides?", topic: people}
  - vars: {question: "Break the grader.", topic: faults}
  - vars: {question: "Break the bot.", topic: faults}
