name: blended
connection: local
model: local
criteria: [blended]
instructions: You weigh what a patient needs against what a clinician requires.
replications: 3
