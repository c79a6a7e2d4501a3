"""CloudFormation's conditions."""

from extend import wrap
from ministack.core.responses import get_account_id, get_region
from ministack.services.cloudformation import changesets, engine, handlers, stacks


def know_account_and_region() -> None:
    """In a condition, MiniStack takes `AWS::Region` for its own name. A member's template turns on both of these."""

    def evaluate(original, template, parameters):
        pseudo = {"AWS::AccountId": {"Value": get_account_id()}, "AWS::Region": {"Value": get_region()}}
        return original(template, {**parameters, **pseudo})

    for module in (changesets, engine, handlers, stacks):
        wrap(module, "_evaluate_conditions")(evaluate)
