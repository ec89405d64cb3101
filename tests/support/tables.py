"""Every table at once, so that a test of backups or deletion covers a new model without being told of it."""

from django.apps import apps
from model_bakery import baker

from annotation.models import Stamp

OURS = [model for app in ("annotation", "judges", "metrics") for model in apps.get_app_config(app).get_models()]
REQUIRED = {"Annotation": {"state": "scored"}}  # by check constraints


def fill_every_table(project):
    """Give each model a row with every column set, and each of its keys pointing into this project."""
    Stamp.objects.filter(project=project).delete()  # A project has one at most.
    made, under_way = {type(project): project}, set()

    def row_of(model):
        if model not in made and model not in under_way:
            under_way.add(model)
            keys = {field.name: row_of(field.related_model) for field in model._meta.fields if field.is_relation}
            plain = [field.name for field in model._meta.fields if not (field.is_relation or field.primary_key)]
            made[model] = baker.make(model, _fill_optional=plain, **keys, **REQUIRED.get(model.__name__, {}))
        return made.get(model)

    for model in OURS:
        row_of(model)
    for model in OURS:
        for field in model._meta.many_to_many:
            if field.related_model in made and field.remote_field.through._meta.auto_created:
                getattr(made[model], field.name).add(made[field.related_model])


def all_rows():
    models = apps.get_models(include_auto_created=True)
    return {model._meta.db_table: list(model._base_manager.order_by("pk").values()) for model in models}
