# Trains the shipped chess nets again, into runs/. From the top of the repository:
#
#     make -f models/Makefile accurate-policy ARCHIVES="masters/*.pgn.zst"
#
# A run that was stopped goes on from its checkpoint. Each budget is what the shipped net saw.

ARCHIVES = masters/*.pgn.zst
STRETCH = --out $(@D) --threads 1 --resume

.PHONY: all accurate-policy accurate-value fast-policy fast-value fast-tactician
all: accurate-policy accurate-value fast-policy fast-value fast-tactician
accurate-policy: runs/p4/policy/card.json
accurate-value: runs/v6/value/card.json
fast-policy: runs/f1/policy/card.json
fast-value: runs/i2/value/card.json
fast-tactician: runs/t4/tactician/card.json

# These three players are left out, so that fine-tuning on them can be measured.
runs/shards/manifest.json:
	deeppurple preprocess $(ARCHIVES) --exclude-player "Shirov, Alexei" \
	    --exclude-player "Polgar, Judit" --exclude-player "Andersson, Ulf"

runs/p0/policy/card.json: runs/shards/manifest.json
	deeppurple fit policy --preset large --epochs 0.082 $(STRETCH)
runs/p1/policy/card.json: runs/p0/policy/card.json
	deeppurple fit policy --from runs/p0 --epochs 0.26 $(STRETCH)
runs/p2/policy/card.json: runs/p1/policy/card.json
	deeppurple fit policy --from runs/p1 --epochs 0.16 --rate 0.0012 $(STRETCH)
runs/p3/policy/card.json: runs/p2/policy/card.json
	deeppurple fit policy --from runs/p2 --epochs 0.148 --rate 0.0012 $(STRETCH)
runs/p4/policy/card.json: runs/p3/policy/card.json
	deeppurple fit policy --from runs/p3 --epochs 0.167 --rate 0.0008 $(STRETCH)

runs/v1/policy/card.json: runs/shards/manifest.json
	deeppurple fit policy --preset small --epochs 0.025 $(STRETCH)
runs/v3/policy/card.json: runs/v1/policy/card.json runs/p0/policy/card.json
	deeppurple fit policy --from runs/v1/policy --teacher runs/p0 --epochs 0.06 --rate 0.005 $(STRETCH)
runs/f1/policy/card.json: runs/v3/policy/card.json runs/p2/policy/card.json
	deeppurple fit policy --from runs/v3/policy --teacher runs/p2 --epochs 0.262 --rate 0.003 $(STRETCH)

runs/v1/value/card.json: runs/shards/manifest.json
	deeppurple fit value --preset small --epochs 0.2 $(STRETCH)
runs/v4/value/card.json: runs/v3/policy/card.json runs/v1/value/card.json
	deeppurple fit value --from runs/v3/policy --teacher runs/v1 --epochs 0.12 --rate 0.003 $(STRETCH)
runs/v5/value/card.json: runs/v4/value/card.json
	deeppurple fit value --from runs/v4 --teacher runs/v4 --epochs 0.18 --rate 0.002 $(STRETCH)
runs/v6/value/card.json: runs/v5/value/card.json
	deeppurple fit value --from runs/v5 --teacher runs/v5 --epochs 0.195 --rate 0.0008 $(STRETCH)
runs/i2/value/card.json: runs/v5/value/card.json
	deeppurple improve --model runs/v5 --minutes 8 --out runs/i2 --threads 1 --resume

runs/t3/tactician/card.json: runs/shards/manifest.json
	deeppurple fit tactician --epochs 2 $(STRETCH)
runs/t4/tactician/card.json: runs/t3/tactician/card.json
	deeppurple fit tactician --from runs/t3 --epochs 4.19 --rate 0.0012 $(STRETCH)
