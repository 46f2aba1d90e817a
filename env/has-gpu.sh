#!/bin/sh
# Succeeds if an NVIDIA GPU answers.
nvidia-smi -L 2>/dev/null | grep -q '^GPU'
