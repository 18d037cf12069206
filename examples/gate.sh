#!/usr/bin/env bash
# A CI gate: fails when a new model is less accurate or less even than the one in production.
# Usage: gate.sh LABELLED_FILE NEW_MODEL OLD_MODEL
exec evenhand audit "$1" --model "$2" --baseline "$3" --html gate.html \
  --fail-if 'baseline.change.auc<-0.02' \
  --fail-if 'baseline.change_at_same_flag_rate.total_gap>0.25' \
  --fail-if 'large_groups.bpsn_auc<0.7'
