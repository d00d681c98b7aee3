package dev.portico.operator.ingress.translate;

import dev.portico.api.LoadBalancerClassSpec.HttpsRedirect;
import dev.portico.api.PlainHttp;
import dev.portico.api.RouteFilter;
import dev.portico.operator.ingress.gke.GkeFrontendSettings;
import dev.portico.operator.ingress.nginx.NginxSettings;
import dev.portico.operator.ingress.nginx.NginxSettings.Redirect;
import java.util.Optional;

/**
 * What an Ingress's requests without TLS get.
 *
 * @param treatment as far as this Ingress alone decides
 * @param filter may also depend on whether another Ingress gives the host a certificate
 */
record PlainHttpChoice(PlainHttp treatment, Optional<RouteFilter.RequireHttps> filter) {
  static final PlainHttpChoice REFUSED =
      new PlainHttpChoice(PlainHttp.REFUSE, Optional.of(new RouteFilter.RequireHttps(false, null)));

  /**
   * The Ingress's own annotations come first, then its FrontendConfig, ingress-nginx's and other
   * controllers' annotations, and the class. A FrontendConfig's redirect holds unless HTTP is off
   * altogether.
   */
  static PlainHttpChoice of(
      TranslationContext context, GkeFrontendSettings.Result frontend, ForeignSettings foreign) {
    Optional<PlainHttp> own = context.settings().plainHttp();
    if (own.filter(each -> each != PlainHttp.SERVE).isPresent()) {
      return plainly(own.get(), frontend);
    }
    if (frontend.redirectCode().isPresent() || frontend.mayRedirect()) {
      return plainly(
          frontend.redirectCode().isPresent() ? PlainHttp.REDIRECT : PlainHttp.REFUSE, frontend);
    }
    Optional<PlainHttp> given =
        own.or(() -> Optional.of(foreign.plainHttp()).filter(each -> each != PlainHttp.SERVE));
    if (given.isPresent()) {
      return plainly(given.get(), frontend);
    }
    return byNginxOrClass(context, frontend);
  }

  private static PlainHttpChoice byNginxOrClass(
      TranslationContext context, GkeFrontendSettings.Result frontend) {
    boolean hasTls =
        !context.ingress().getSpec().getTls().isEmpty() || frontend.cloud().hasCertificates();
    HttpsRedirect byClass = context.classSpec().defaultsOrNone().httpsRedirect();
    NginxSettings nginx = context.nginx();
    Redirect asked = nginx.redirect().orElse(null);
    if (asked == null) {
      return plainly(
          byClass == HttpsRedirect.ALWAYS || (byClass == HttpsRedirect.WITH_TLS && hasTls)
              ? PlainHttp.REDIRECT
              : PlainHttp.SERVE,
          frontend);
    }
    if (asked == Redirect.ALWAYS
        || (asked == Redirect.WITH_TLS
            && ((hasTls && !nginx.sparesCatchAll()) || byClass == HttpsRedirect.ALWAYS))) {
      return new PlainHttpChoice(PlainHttp.REDIRECT, Optional.of(nginx.requireHttps(false)));
    }
    return new PlainHttpChoice(
        PlainHttp.SERVE,
        Optional.of(nginx.requireHttps(true))
            .filter(unused -> asked == Redirect.WITH_TLS && context.classSpec().gcp() == null));
  }

  private static PlainHttpChoice plainly(PlainHttp treatment, GkeFrontendSettings.Result frontend) {
    return new PlainHttpChoice(
        treatment,
        Optional.of(
                new RouteFilter.RequireHttps(
                    treatment == PlainHttp.REDIRECT, frontend.redirectCode().orElse(null)))
            .filter(unused -> treatment != PlainHttp.SERVE));
  }
}
