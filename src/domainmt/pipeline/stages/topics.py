"""Fit the topic model to monolingual text, on the backbone's subwords."""

from domainmt.models.backbone import Backbone
from domainmt.pipeline.context import Context, Metrics
from domainmt.pipeline.monolingual import monolingual_documents
from domainmt.pipeline.paths import BACKBONE, TOPICS
from domainmt.storage import write_json
from domainmt.topics.fitting import fit_topics


def run(context: Context) -> Metrics:
    params, backbone, embeddings = context.params, Backbone.open(BACKBONE), None
    if params.topics.start == "backbone":
        embeddings = backbone.load_model().get_input_embeddings().weight.numpy(force=True)

    def log(epoch: int, perplexity: float) -> None:
        context.run.log_metrics({"held_out_perplexity": perplexity}, step=epoch)

    documents = monolingual_documents(params)
    model = fit_topics(
        documents, backbone.codec, params.topics, embeddings, scratch=context.scratch, on_epoch=log
    )
    model.save(TOPICS)

    summary = model.summary
    rows = [
        (number, round(100 * topic.share, 2), round(topic.coherence, 4), " ".join(topic.words))
        for number, topic in enumerate(summary.topics)
    ]
    # The report depends on this table: DVC would refuse artifacts/topics while it is missing.
    header = ("topic", "percent", "coherence", "words")
    context.write_plot(header, rows)
    write_json(context.scratch / "topics.json", {"columns": header, "data": rows})
    context.run.log_files(context.scratch / "topics.json")
    return {
        "coherence": round(summary.coherence, 4),
        "diversity": round(summary.diversity, 4),
        "quality": round(summary.coherence * summary.diversity, 4),
        "perplexity": round(min(summary.perplexities), 2),
        "epochs": len(summary.perplexities),
        "passages": summary.passages,
        "vocabulary": summary.vocabulary,
    }
