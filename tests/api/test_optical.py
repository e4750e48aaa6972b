from concurrent.futures import ThreadPoolExecutor

from tests import files
from tests.serving import serve
from tests.textures import textures


def test_callers_who_share_a_batch_get_their_own_answers_and_errors(tmp_path):
    images, labels = textures(4, seed=0)
    pairs = [
        (files.png(files.eight_bit(x)), label) for x, label in zip(images, labels, strict=True)
    ]
    with serve(tmp_path, "--preset", "optical") as server:
        server.learn(pairs)

        def ask(n):
            return server.http.post("/classify", content=pairs[n // 2][0][: 200 if n % 2 else None])

        with ThreadPoolExecutor(12) as pool:
            answers = list(pool.map(ask, range(2 * len(pairs))))
    assert [answer.json()["predictions"][0]["label"] for answer in answers[::2]] == list(labels)
    assert {answer.status_code for answer in answers[1::2]} == {422}
