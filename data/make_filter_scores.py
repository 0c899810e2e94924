"""Rewrite the column filter_score of messages.csv.

The score comes from a keyword rule, which stands for a spam filter that is already in service.
"""

from pathlib import Path

import polars as pl

MESSAGES_PATH = Path(__file__).with_name("messages.csv")

ENGLISH = (
    *("account", "bank", "cash", "claim", "click", "crypto", "deposit", "free", "gift", "loan"),
    *("offer", "password", "pay", "prize", "urgent", "verif", "winner", "won"),
)
KOREAN = (
    *("계좌", "공짜", "광고", "긴급", "당첨", "대출", "무료", "보장", "비밀번호", "상품권"),
    *("선착순", "수익", "인증", "입금", "클릭", "할인", "현금"),
)
LINK = ".example"
KEYWORDS = (*ENGLISH, *KOREAN, LINK)

BASE_SCORE = 0.1
"""The score of a message with no keyword."""
DOUBT_LEFT = 0.6
"""Each keyword multiplies the distance from the score to 1 by this."""


def filter_score(message: str) -> float:
    hits = sum(keyword in message.lower() for keyword in KEYWORDS)
    return round(1 - (1 - BASE_SCORE) * DOUBT_LEFT**hits, 2)


def main() -> None:
    messages = pl.read_csv(MESSAGES_PATH)
    scores = pl.Series([filter_score(message) for message in messages["message"]])
    messages.with_columns(filter_score=scores).write_csv(MESSAGES_PATH)


if __name__ == "__main__":
    main()
