name: clinician
connection: local
model: local
criteria: [clinician]
instructions: You review replies as a cautious clinician would.
replications: 3
