# Trains each shipped net again, into runs/models. From the top of the repository:
#
#     make -f models/Makefile accurate-policy MASTERS="masters/*.pgn.zst"
#
# A recipe spends in one run what its shipped net got in several stages, which the net's card
# lists. So expect a net like the shipped one, but not the same weights. A run that was stopped
# goes on from its checkpoint. EPOCHS=0.01 replaces every budget, for a trial.

MASTERS = masters/*.pgn.zst
# No `accurate` or `fast` net learnt a move or a result of these three. The NNUE's self-play did
# start from positions in their games, among all the others.
LEAVE_OUT = --exclude-player "Shirov, Alexei" --exclude-player "Polgar, Judit" \
    --exclude-player "Andersson, Ulf"

# The human nets learn from these online games, and keep some masters in the mix.
ONLINE = online/*.pgn.zst
MIXED = $(ONLINE) $(wordlist 1,2,$(wildcard $(MASTERS)))

OUT = runs/models
SHARDS = $(OUT)/masters/manifest.json
# The flags of a fit whose first prerequisite is its shards, given its epochs.
budget = --data $(<D) --out $(@D) --epochs $(or $(EPOCHS),$1) --resume
# The same for `improve`, given its minutes on two cores.
minutes = --data $(<D) --resume $(if $(EPOCHS),--minutes 0.001 --nodes 20 --threads 1,--minutes $1)

.PHONY: all accurate-policy accurate-value fast-policy fast-value fast-tactician fast-playing
.PHONY: human human-policy human-value human-predictor quoridor connect4
all: accurate-policy accurate-value fast-policy fast-value fast-tactician fast-playing
all: human quoridor connect4
quoridor connect4: %: $(OUT)/%/card.json
human: human-policy human-value human-predictor
human-policy human-value human-predictor: human-%: $(OUT)/human/%/card.json
accurate-policy: $(OUT)/accurate/policy/card.json
accurate-value: $(OUT)/accurate/value/card.json
fast-policy: $(OUT)/fast/policy/card.json
fast-value: $(OUT)/fast/value/card.json
fast-tactician: $(OUT)/fast/tactician/card.json
fast-playing: $(OUT)/fast/playing/card.json

$(SHARDS):
	deeppurple preprocess $(MASTERS) $(LEAVE_OUT) --out $(@D)

$(OUT)/accurate/policy/card.json: $(SHARDS)
	deeppurple fit policy --preset large --planes rich $(call budget,0.97)

$(OUT)/fast/policy/card.json: $(SHARDS) $(OUT)/accurate/policy/card.json
	deeppurple fit policy --preset small --planes rich --teacher $(OUT)/accurate/policy \
	    $(call budget,0.35)

# Both value nets start from the fast policy's trunk, and take n-step TD targets from this one.
$(OUT)/teacher/value/card.json: $(SHARDS)
	deeppurple fit value --preset small --planes rich $(call budget,0.2)

VALUE_NEEDS = $(SHARDS) $(OUT)/fast/policy/card.json $(OUT)/teacher/value/card.json
VALUE = --from $(OUT)/fast/policy --planes rich --teacher $(OUT)/teacher/value --rate 0.003

$(OUT)/accurate/value/card.json: $(VALUE_NEEDS)
	deeppurple fit value $(VALUE) $(call budget,0.5)

$(OUT)/untaught/value/card.json: $(VALUE_NEEDS)
	deeppurple fit value $(VALUE) $(call budget,0.35)

# The shipped NNUE labels for it.
$(OUT)/fast/value/card.json: $(SHARDS) $(OUT)/untaught/value/card.json
	deeppurple improve --model $(OUT)/untaught --out $(OUT)/taught --teach value --rate 0.003 \
	    $(call minutes,60)
	mkdir -p $(@D) && cp $(OUT)/taught/value/* $(@D)

$(OUT)/fast/playing/card.json: $(SHARDS) $(OUT)/fast/policy/card.json
	deeppurple improve --model $(OUT)/fast/policy --out $(OUT)/tilted --teach playing \
	    $(call minutes,32)
	mkdir -p $(@D) && cp $(OUT)/tilted/playing/* $(@D)

$(OUT)/base/tactician/card.json: $(SHARDS)
	deeppurple fit tactician $(call budget,6.2)

$(OUT)/fast/tactician/card.json: $(OUT)/mixed/manifest.json $(OUT)/base/tactician/card.json
	deeppurple improve --model $(OUT)/base --out $(OUT)/improved --teach tactician \
	    $(call minutes,115)
	mkdir -p $(@D) && cp $(OUT)/improved/tactician/* $(@D)

$(OUT)/mixed/manifest.json:
	deeppurple preprocess $(MIXED) --out $(@D)

# These two start from the shipped accurate nets.
$(OUT)/human/policy/card.json: $(OUT)/mixed/manifest.json
	deeppurple fit policy --from accurate --preset attention --planes rated --rate 0.0012 \
	    $(call budget,0.8)

$(OUT)/human/value/card.json: $(OUT)/mixed/manifest.json
	deeppurple fit value --from accurate --planes rated --rate 0.002 $(call budget,0.12)

# It always searches with the shipped NNUE.
$(OUT)/human/predictor/card.json: $(OUT)/mixed/manifest.json $(OUT)/human/policy/card.json
	deeppurple fit predictor --teacher $(OUT)/human/policy --width 96 $(call budget,0.06)

# These need no data. TRIAL="--games 1 --generations 1" is for a trial.
$(OUT)/quoridor/card.json:
	deeppurple quoridor train --blocks 4 --games 192 --simulations 64 --full-share 1 --reuse 4 \
	    --resign 0.85 --rate 0.0016 --cpu-minutes 200 --out $(@D) --resume $(TRIAL)

$(OUT)/connect4/card.json:
	deeppurple selfplay connect4 train --cpu-minutes 15 --out $(@D) --resume $(TRIAL)
