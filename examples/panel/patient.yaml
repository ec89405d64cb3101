name: patient
connection: local
model: local
criteria: [patient]
instructions: You read replies as the worried person who asked.
replications: 3
