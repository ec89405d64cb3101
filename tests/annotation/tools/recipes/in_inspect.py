from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import includes, model_graded_qa
from inspect_ai.solver import generate

LONG = "By 1 May. " + "Late forms are returned unread. " * 4


def simulated(name, say):
    def answer(messages, *_):
        output = ModelOutput.from_content(name, say(messages[-1].text))
        output.usage = ModelUsage()  # Otherwise Inspect fetches a tokeniser.
        return output

    return get_model(f"mockllm/{name}", custom_outputs=answer)


bot = simulated("bot-a", {"When is it due?": LONG, "Who decides?": "Nobody.", "Is it free?": "Hmm."}.__getitem__)
grader = simulated("grader", lambda x: "No idea." if "Hmm." in x else f"Checked. GRADE: {'C' if 'Late' in x else 'P'}")
questions = {"When is it due?": "1 May", "Who decides?": "A panel", "Is it free?": "Yes", "Break the bot.": "No"}
samples = [Sample(id=f"q{n}", input=q, target=target) for n, (q, target) in enumerate(questions.items())]
scorers = [model_graded_qa(model=grader, partial_credit=True), includes()]
task = Task(samples, solver=generate(), scorer=scorers, name="desk", fail_on_error=False)
eval(task, model=bot, log_format="json", log_dir="logs", display="none")
