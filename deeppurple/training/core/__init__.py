"""What every kind of training shares: the run, the nets, the learner and the export."""
