"""The members of an alarm that MiniStack drops, and those that it makes up."""

from extend import wrap
from ministack.services import cloudwatch

MADE_UP = ("Period", "Statistic", "Threshold")


def keep_them_as_sent() -> None:
    @wrap(cloudwatch, "_put_metric_alarm")
    def put(original, form, request, *formats):
        reply = original(form, request, *formats)
        if reply[0] == 200 and request:
            alarm = cloudwatch._alarms[request["AlarmName"]]
            alarm.update({name: value for name, value in request.items() if name not in alarm and name != "Tags"})
            for name in set(MADE_UP) - request.keys():
                del alarm[name]
        return reply
