"""Target-guided distillation (Mi et al.): DTMR as the student of another DTMR.

All that it adds is in its schedule. `training.distillation` does the work, for any method.
"""

from dataclasses import replace

from groundling.methods.dtmr import Dtmr


class DistilledDtmr(Dtmr):
    schedule = replace(Dtmr.schedule, eta=2.0, phi=2.0, average=0.9997)


METHOD = DistilledDtmr
