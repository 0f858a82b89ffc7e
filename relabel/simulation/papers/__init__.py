"""The experiments of the two papers behind Relabel.

Sections, equations and figures are those of Ipeirotis, Provost, Sheng and Wang, "Repeated Labeling Using Multiple
Noisy Labelers" (2010), unless they name Lam and Stork, "Toward Optimal Labeling Strategy under Multiple Unreliable
Labelers" (2005).
"""
