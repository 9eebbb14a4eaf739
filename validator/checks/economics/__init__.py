"""Checks of what each model earns."""

from validator.checks.economics import declined, loans, loss, miscalibration, profit, rules, sensitivity

CHECKS = (
    loans.loans,
    profit.profit,
    rules.rules,
    miscalibration.miscalibration,
    sensitivity.sensitivity,
    loss.loss,
    declined.declined,
)
