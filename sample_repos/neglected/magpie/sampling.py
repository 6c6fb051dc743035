import torch


def sample(model, ids, n, temp=1.0, top_k=0, top_p=1.0, penalty=1.0, ban=None, eos=None, min_len=0):
    out = []
    for i in range(n):
        x = torch.tensor([ids + out]).cuda()
        logits = model(x)[0, -1]
        if penalty != 1.0 and out:
            for t in set(out):
                if logits[t] > 0:
                    logits[t] /= penalty
                else:
                    logits[t] *= penalty
        if ban:
            for seq in ban:
                if len(seq) == 1 or out[1 - len(seq) :] == seq[:-1]:
                    logits[seq[-1]] = -1e9
        if eos is not None and i < min_len:
            logits[eos] = -1e9
        if temp is None or temp == 0:
            t = int(logits.argmax())
        else:
            if top_k and top_k < len(logits):
                logits[logits < logits.topk(top_k).values[-1]] = -1e9
            p = (logits / temp).softmax(-1)
            if top_p and top_p < 1:
                s, order = p.sort(descending=True)
                p[order[s.cumsum(0) - s > top_p]] = 0
            t = int(torch.multinomial(p, 1))
        if eos is not None and t == eos:
            break
        out.append(t)
        if len(out) > 8 and len(set(out[-8:])) == 1:
            break
    return out
