"""An exponential class model, which multiplies the evidence of the words and classes in a history.

    P(w | h) = P(class of w | h) · P(w | its class, h)

Each factor is a softmax of log(count) + output vector · hidden vector, and the hidden vector is the sum of a vector for
each feature of the history. This is Chen's Model M, with its weights factored through `kernels.WIDTH` dimensions.
Two such models, the members, share their features and differ in the classes that they predict.
"""
